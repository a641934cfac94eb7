#pragma once

#include <gmock/gmock.h>

#include <string>

#include "core/error.h"
#include "mariadb/binlog/event.h"

namespace waybill::mariadb::binlog {

/// Spaces are for the reader.
inline std::string fromHex(std::string hex) {
  std::erase(hex, ' ');
  std::string bytes;
  for (size_t at = 0; at < hex.size(); at += 2)
    bytes += static_cast<char>(std::stoi(hex.substr(at, 2), nullptr, 16));
  return bytes;
}

template <class Number>
std::string bytesOf(Number number) {
  return {reinterpret_cast<const char*>(&number), sizeof number};
}

/// Of server 1, without a checksum.
inline std::string eventOf(EventType type, const std::string& body, uint32_t end = 0) {
  return bytesOf<uint32_t>(1'700'000'000) + static_cast<char>(type) + bytesOf<uint32_t>(1) +
         bytesOf<uint32_t>(Event::kHeaderSize + body.size()) + bytesOf(end) + bytesOf<uint16_t>(0) + body;
}

/// For table `d`.`t`. `columns` is what follows its name.
inline std::string mapOf(const std::string& columns) {
  return eventOf(EventType::TableMap, fromHex("120000000000 0100 016400 017400" + columns));
}

inline auto failsWith(const std::string& phrase) {
  return testing::ThrowsMessage<Error>(testing::HasSubstr(phrase));
}

}  // namespace waybill::mariadb::binlog
