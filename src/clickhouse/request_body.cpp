#include "clickhouse/request_body.h"

#include <new>

namespace waybill::clickhouse {

RequestBody::RequestBody(std::string sql, std::span<const std::string_view> data, bool compress)
    : sql_(std::move(sql)), data_(data) {
  if (!data.empty()) sql_ += '\n';
  if (!compress) return;
  compressor_.reset(ZSTD_createCCtx());
  if (!compressor_) throw std::bad_alloc();
  ZSTD_CCtx_setParameter(compressor_.get(), ZSTD_c_compressionLevel, 1);
}

size_t RequestBody::size() const {
  size_t bytes = sql_.size();
  for (const std::string_view part : data_) bytes += part.size();
  return bytes;
}

void RequestBody::rewind() {
  piece_ = offset_ = 0;
  frameEnded_ = false;
  if (compressor_) ZSTD_CCtx_reset(compressor_.get(), ZSTD_reset_session_only);
}

std::optional<size_t> RequestBody::read(char* out, size_t room) {
  if (compressor_) return readCompressed(out, room);
  size_t filled = 0;
  while (filled < room && piece_ <= data_.size()) {
    const size_t copied = piece(piece_).copy(out + filled, room - filled, offset_);
    filled += copied;
    offset_ += copied;
    if (offset_ < piece(piece_).size()) continue;
    ++piece_;
    offset_ = 0;
  }
  return filled;
}

std::optional<size_t> RequestBody::readCompressed(char* out, size_t room) {
  ZSTD_outBuffer output{out, room, 0};
  while (output.pos < room && !frameEnded_) {
    const bool ending = piece_ > data_.size();
    const std::string_view bytes = ending ? "" : piece(piece_);
    ZSTD_inBuffer input{bytes.data(), bytes.size(), offset_};
    const size_t result =
        ZSTD_compressStream2(compressor_.get(), &output, &input, ending ? ZSTD_e_end : ZSTD_e_continue);
    if (ZSTD_isError(result) != 0) return std::nullopt;
    frameEnded_ = ending && result == 0;
    offset_ = input.pos;
    if (offset_ < bytes.size()) continue;
    ++piece_;
    offset_ = 0;
  }
  return output.pos;
}

}  // namespace waybill::clickhouse
