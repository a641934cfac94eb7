#pragma once

#include <zstd.h>

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace waybill::clickhouse {

/// A statement and the data that follows it, handed to libcurl piece by piece.
class RequestBody {
 public:
  /// `data` must outlive the request.
  RequestBody(std::string sql, std::span<const std::string_view> data, bool compress);

  bool isCompressed() const { return compressor_ != nullptr; }
  /// Before compression.
  size_t size() const;
  /// Gives 0 at the end, and nothing if compression fails.
  std::optional<size_t> read(char* out, size_t room);
  void rewind();

 private:
  std::string_view piece(size_t index) const { return index == 0 ? sql_ : data_[index - 1]; }
  std::optional<size_t> readCompressed(char* out, size_t room);

  std::string sql_;
  std::span<const std::string_view> data_;
  std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> compressor_{nullptr, ZSTD_freeCCtx};
  size_t piece_ = 0;
  size_t offset_ = 0;
  bool frameEnded_ = false;
};

}  // namespace waybill::clickhouse
