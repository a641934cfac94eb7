#include "mariadb/binlog/event.h"

#include <fmt/core.h>
#define ZLIB_CONST
#include <zlib.h>

#include <array>

#include "core/error.h"

namespace waybill::mariadb::binlog {
namespace {

/// Below this, zlib works mostly a byte at a time, and that is the size of most events.
constexpr size_t kLongForChecksum = 512;
constexpr uint32_t kCrcPolynomial = 0xEDB88320;
constexpr size_t kCrcStride = 16;
/// The best that zlib's format can do.
constexpr size_t kMostInflatedPerByte = 1032;

/// What a byte adds to a CRC-32 if as many bytes follow it as its table's index says.
constexpr auto kCrcTables = [] {
  std::array<std::array<uint32_t, 256>, kCrcStride> tables{};
  for (uint32_t byte = 0; byte < 256; ++byte) {
    uint32_t crc = byte;
    for (auto& table : tables) {
      for (int bit = 0; bit < 8; ++bit) crc = crc >> 1 ^ (crc % 2 * kCrcPolynomial);
      table[byte] = crc;
    }
  }
  return tables;
}();

template <size_t Size>
uint32_t addToChecksum(uint32_t crc, const uint8_t*& at) {
  uint32_t sum = 0;
  if constexpr (Size < sizeof crc) sum = crc >> 8 * Size;
#pragma GCC unroll 16
  for (size_t i = 0; i < Size; ++i)
    sum ^= kCrcTables[Size - 1 - i][i < sizeof crc ? (at[i] ^ crc >> 8 * i) & 0xFF : at[i]];
  at += Size;
  return sum;
}

}  // namespace

void refuseLog(std::string_view what) {
  throw Error(ErrorKind::Failed,
              fmt::format("the binary log has {}; to go on from a new snapshot, pass --resnapshot", what));
}

uint32_t checksumOf(std::string_view bytes) {
  const auto* at = reinterpret_cast<const uint8_t*>(bytes.data());
  const size_t size = bytes.size();
  if (size >= kLongForChecksum) return crc32_z(0, at, size);
  uint32_t crc = UINT32_MAX;
  for (size_t i = 0; i < size / kCrcStride; ++i) crc = addToChecksum<kCrcStride>(crc, at);
  if ((size & 8) != 0) crc = addToChecksum<8>(crc, at);
  if ((size & 4) != 0) crc = addToChecksum<4>(crc, at);
  if ((size & 2) != 0) crc = addToChecksum<2>(crc, at);
  if ((size & 1) != 0) crc = addToChecksum<1>(crc, at);
  return ~crc;
}

Compressed::Compressed(std::string_view stored) {
  Bytes bytes(stored);
  const uint64_t flags = bytes.number(1);
  if (flags >> 4 != Z_DEFLATED || flags % 8 > 4) refuseLog("data that is compressed in an unknown way");
  hasZlibHeader = (flags & 8) == 0;
  for (const char byte : bytes.take(flags % 8)) size = size << 8 | static_cast<uint8_t>(byte);
  stream = bytes.rest();
  if (size > stream.size() * kMostInflatedPerByte) refuseLog("compressed data that is damaged");
}

void Compressed::inflateTo(char* out) const {
  z_stream zlib{.next_in = reinterpret_cast<const Bytef*>(stream.data()),
                .avail_in = static_cast<uInt>(stream.size()),
                .next_out = reinterpret_cast<Bytef*>(out),
                .avail_out = static_cast<uInt>(size)};
  if (inflateInit2(&zlib, hasZlibHeader ? MAX_WBITS : -MAX_WBITS) != Z_OK) throw std::bad_alloc();
  const bool whole = inflate(&zlib, Z_FINISH) == Z_STREAM_END && zlib.avail_out == 0;
  inflateEnd(&zlib);
  if (!whole) refuseLog("compressed data that is damaged");
}

std::string_view Compressed::inflateIn(Buffer& buffer) const {
  inflateTo(buffer.reserve(size));
  return {buffer.data(), size};
}

}  // namespace waybill::mariadb::binlog
