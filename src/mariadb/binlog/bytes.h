#pragma once

#include <cstdint>
#include <string_view>

#include "core/numbers.h"

namespace waybill::mariadb::binlog {

/// Throws ErrorKind::Failed. `what` continues "the binary log has".
[[noreturn]] void refuseLog(std::string_view what);

/// Takes fields off the front of an event, and throws if it is too short for one.
class Bytes {
 public:
  explicit Bytes(std::string_view bytes) : rest_(bytes) {}

  std::string_view rest() const { return rest_; }

  std::string_view take(uint64_t size) {
    if (size > rest_.size()) [[unlikely]]
      refuseLog("an event that is cut short");
    const std::string_view taken(rest_.data(), size);
    rest_.remove_prefix(size);
    return taken;
  }

  /// Little-endian, of up to eight bytes.
  uint64_t number(size_t size) {
    uint64_t value = 0;
    std::memcpy(&value, take(size).data(), size);
    return value;
  }

  /// A number whose first byte tells its size.
  uint64_t packed() {
    const uint64_t first = number(1);
    return first < 252 ? first : first == 252 ? number(2) : first == 253 ? number(3) : number(8);
  }

 private:
  std::string_view rest_;
};

}  // namespace waybill::mariadb::binlog
