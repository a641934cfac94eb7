#pragma once

#include <cstdint>
#include <memory>
#include <string_view>

#include "clickhouse/byte_stream.h"

namespace waybill::clickhouse {

/// Reads a stream so that everything taken since `startBlock` stays where it is, and can be pointed at.
class BlockInput {
 public:
  /// Reserves `maxBlockBytes` of address space; only what a block fills becomes memory.
  BlockInput(std::unique_ptr<ByteStream> stream, size_t maxBlockBytes);

  /// Lets go of what was taken. False at the end of the stream.
  bool startBlock();

  /// `kStringPadding` more bytes may be read after what this returns.
  const char* take(uint64_t count, size_t width = 1);
  uint64_t takeVarint();
  std::string_view takeString();
  void takeStrings(std::string_view* out, size_t count);
  void skipStrings(uint64_t count);

  size_t position() const { return next_; }
  /// To a place that has been reached since `startBlock`.
  void moveTo(size_t position) { next_ = position; }

  /// Throws unless the block may hold `count` more things of that size.
  void checkFits(uint64_t count, size_t width) const;
  /// As `checkFits`, and leaves that much less for this block and all later ones.
  void setAside(uint64_t count, size_t width);

  void readAhead() { stream_->readAhead(limit_ / 2); }

  /// After a failure: the last bytes of the stream, where the server puts its reason. `readOn` is for a
  /// stream that has not failed itself.
  std::string_view tail(bool readOn);

 private:
  struct Unmap {
    size_t size;
    void operator()(char* memory) const;
  };

  /// False at the end of the stream.
  bool readMore();

  std::unique_ptr<ByteStream> stream_;
  size_t limit_;
  std::unique_ptr<char, Unmap> buffer_;
  size_t setAside_ = 0;
  size_t next_ = 0;
  size_t end_ = 0;
};

}  // namespace waybill::clickhouse
