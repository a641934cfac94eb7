#include "mariadb/read_ahead.h"

#include <ma_pvio.h>
#include <sys/socket.h>

#include <algorithm>
#include <cstddef>
#include <cstdlib>

#include "core/numbers.h"

namespace waybill::mariadb {
namespace {

constexpr size_t kCacheBytes = size_t{256} * 1024;
static_assert(kCacheBytes >= PVIO_READ_AHEAD_CACHE_SIZE);
/// Three bytes of size, and one that counts the packets.
constexpr size_t kHeaderBytes = 4;

std::string_view unread(const MARIADB_PVIO& io) {
  return {reinterpret_cast<const char*>(io.cache_pos),
          static_cast<size_t>(std::max<std::ptrdiff_t>(io.cache + io.cache_size - io.cache_pos, 0))};
}

/// With its header. Only the header's, until that has arrived.
size_t firstPacketBytes(std::string_view bytes) {
  return kHeaderBytes + (bytes.size() < kHeaderBytes ? 0 : loadUnaligned<uint32_t>(bytes.data()) & 0xFFFFFF);
}

void refill(MYSQL& mysql) {
  MARIADB_PVIO& io = *mysql.net.pvio;
  const size_t kept = unread(io).size();
  const std::ptrdiff_t position = io.cache_pos - io.cache;
  auto* const cache = static_cast<uchar*>(std::realloc(io.cache, kCacheBytes));
  if (cache == nullptr) return;
  std::memmove(cache, cache + position, kept);
  const ssize_t size = recv(mysql_get_socket(&mysql), cache + kept, kCacheBytes - kept, MSG_DONTWAIT);
  io.cache = io.cache_pos = cache;
  io.cache_size = kept + std::max<ssize_t>(size, 0);
}

}  // namespace

std::string_view takeArrivedRow(MYSQL& mysql) {
  NET& net = mysql.net;
  if (net.pvio == nullptr || net.pvio->cache == nullptr || net.compress != 0) return {};
  std::string_view bytes = unread(*net.pvio);
  if (firstPacketBytes(bytes) > bytes.size()) [[unlikely]] {
    // Only the library can decrypt.
    if (net.pvio->ctls != nullptr || firstPacketBytes(bytes) > kCacheBytes) return {};
    refill(mysql);
    bytes = unread(*net.pvio);
  }
  const size_t size = firstPacketBytes(bytes);
  if (size > bytes.size() || size == kHeaderBytes || size >= net.max_packet_size) return {};
  if (bytes[kHeaderBytes - 1] != static_cast<char>(net.pkt_nr) || bytes[kHeaderBytes] != 0) return {};
  net.pvio->cache_pos += size;
  net.compress_pkt_nr = ++net.pkt_nr;
  return {bytes.data() + kHeaderBytes, size - kHeaderBytes};
}

}  // namespace waybill::mariadb
