#include "clickhouse/block_input.h"

#include <fmt/core.h>
#include <sys/mman.h>

#include <array>
#include <new>

#include "core/error.h"
#include "core/number_text.h"

namespace waybill::clickhouse {
namespace {

constexpr size_t kReadBytes = size_t{256} * 1024;

}  // namespace

BlockInput::BlockInput(std::unique_ptr<ByteStream> stream, size_t maxBlockBytes)
    : stream_(std::move(stream)), limit_(maxBlockBytes), buffer_(nullptr, Unmap{limit_ + 5 * kReadBytes}) {
  // Unlike malloc, this succeeds on a machine that has less memory than the limit.
  void* const memory = mmap(nullptr, buffer_.get_deleter().size, PROT_READ | PROT_WRITE,
                            MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (memory == MAP_FAILED) throw std::bad_alloc();
  buffer_.reset(static_cast<char*>(memory));
}

void BlockInput::Unmap::operator()(char* memory) const {
  munmap(memory, size);
}

bool BlockInput::readMore() {
  const size_t size = stream_->read(buffer_.get() + end_, kReadBytes);
  end_ += size;
  return size > 0;
}

bool BlockInput::startBlock() {
  std::memmove(buffer_.get(), buffer_.get() + next_, end_ - next_);
  end_ -= next_;
  next_ = 0;
  return end_ > 0 || readMore();
}

void BlockInput::checkFits(uint64_t count, size_t width) const {
  if (UInt128{count} * width + next_ + setAside_ > limit_) {
    throw Error(ErrorKind::Failed,
                fmt::format("a block of rows is larger than {}, its share of `memory_limit`; raise that "
                            "limit, or ask for fewer rows in a block with `?setting.max_block_size=`",
                            formatBytes(limit_)));
  }
}

void BlockInput::setAside(uint64_t count, size_t width) {
  checkFits(count, width);
  setAside_ += count * width;
}

const char* BlockInput::take(uint64_t count, size_t width) {
  checkFits(count, width);
  while (end_ - next_ < count * width) {
    if (!readMore()) throw Error(ErrorKind::Transient, "the reply ended in the middle of a block");
  }
  next_ += count * width;
  return buffer_.get() + next_ - count * width;
}

uint64_t BlockInput::takeVarint() {
  uint64_t value = 0;
  for (int shift = 0; shift < 64; shift += 7) {
    const auto byte = static_cast<uint8_t>(*take(1));
    value |= uint64_t{byte & 0x7FU} << shift;
    if (byte < 0x80) return value;
  }
  throw Error(ErrorKind::Failed, "the reply is not in the Native format");
}

std::string_view BlockInput::takeString() {
  const uint64_t size = takeVarint();
  return {take(size), size};
}

void BlockInput::takeStrings(std::string_view* out, size_t count) {
  const char* const data = buffer_.get();
  for (size_t i = 0; i < count;) {
    // While a string with a one-byte length cannot pass the end, it needs no check of its own.
    size_t next = next_;
    for (const size_t end = end_; i < count && end - next > 0x80; ++i) {
      const auto size = static_cast<uint8_t>(data[next]);
      if (size >= 0x80) break;
      out[i] = {data + next + 1, size};
      next += size + 1;
    }
    next_ = next;
    if (i < count) out[i++] = takeString();
  }
  checkFits(0, 0);
}

void BlockInput::skipStrings(uint64_t count) {
  std::array<std::string_view, 256> dropped;
  for (size_t some = 0; count > 0; count -= some) {
    some = std::min<uint64_t>(count, dropped.size());
    takeStrings(dropped.data(), some);
  }
}

std::string_view BlockInput::tail(bool readOn) {
  try {
    for (const size_t enough = end_ + kReadBytes; readOn && end_ < enough && readMore();) {
    }
  } catch (const Error&) {
    // The server cuts the connection after its message, and the message is all that is wanted here.
  }
  const size_t size = std::min<size_t>(end_, size_t{32} * 1024);
  return {buffer_.get() + end_ - size, size};
}

}  // namespace waybill::clickhouse
