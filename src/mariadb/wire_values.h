#pragma once

// Single values of the binary protocol. Inline, since loops call them per value. A reader may look up to
// `kStringPadding` bytes beyond a row; its caller checks afterwards that it stayed inside.

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

#include "core/calendar.h"
#include "core/instant.h"
#include "core/numbers.h"

namespace waybill::mariadb {

template <class T>
T takeFixed(const char*& at) {
  at += sizeof(T);
  return loadUnaligned<T>(at - sizeof(T));
}

/// Bytes with their count in front. If they do not fit, they are empty and `at` is beyond `end`.
inline std::string_view takeCounted(const char*& at, const char* end) {
  uint64_t size = takeFixed<uint8_t>(at);
  if (size > 250) [[unlikely]] {
    if (size == 252) {
      size = takeFixed<uint16_t>(at);
    } else if (size == 253) {
      size = loadUnaligned<uint32_t>(at) & 0xFFFFFF;
      at += 3;
    } else {
      size = size == 254 ? takeFixed<uint64_t>(at) : UINT64_MAX;
    }
  }
  if (at > end || size > static_cast<uint64_t>(end - at)) [[unlikely]] {
    at = end + 1;
    return {};
  }
  at += size;
  return {at - size, size};
}

/// Fields that are zero are left off the end of a date or a time.
struct ClockFields {
  int64_t days = 0;
  int64_t seconds = 0;
  int64_t micros = 0;
};

inline int64_t secondsAt(const char* clock) {
  return static_cast<uint8_t>(clock[0]) * 3600 + static_cast<uint8_t>(clock[1]) * 60 +
         static_cast<uint8_t>(clock[2]);
}

/// DATE, DATETIME and TIMESTAMP.
inline ClockFields dateTimeOf(std::string_view bytes) {
  if (bytes.size() < 4) return {.days = daysOf({})};
  const char* const at = bytes.data();
  return {daysOf({loadUnaligned<uint16_t>(at), static_cast<uint8_t>(at[2]), static_cast<uint8_t>(at[3])}),
          bytes.size() >= 7 ? secondsAt(at + 4) : 0,
          bytes.size() >= 11 ? loadUnaligned<uint32_t>(at + 7) : 0};
}

/// TIME. Every field has the sign.
inline ClockFields timeOf(std::string_view bytes) {
  if (bytes.size() < 8) return {};
  const char* const at = bytes.data();
  const int64_t sign = at[0] != 0 ? -1 : 1;
  return {sign * loadUnaligned<uint16_t>(at + 1), sign * secondsAt(at + 5),
          bytes.size() >= 12 ? sign * loadUnaligned<uint32_t>(at + 8) : 0};
}

/// Appends `count` decimal digits to `value`, eight at a time. False if one is not a digit.
template <class Value>
[[gnu::always_inline]] inline bool appendDigits(Value& value, const char* digits, size_t count) {
  constexpr uint64_t kOnes = 0x0101010101010101;
  for (size_t at = 0; at < count; at += 8) {
    const size_t size = std::min<size_t>(count - at, 8);
    uint64_t word = (loadUnaligned<uint64_t>(digits + at) ^ kOnes * '0') << (8 - size) * 8;
    if (((word | (word + kOnes * (0x80 - 10))) & kOnes * 0x80) != 0) return false;
    word = (word * 10 + (word >> 8)) & 0x00FF00FF00FF00FF;
    word = (word * 100 + (word >> 16)) & 0x0000FFFF0000FFFF;
    value = value * powerOfTen(static_cast<int>(size)) + static_cast<uint32_t>(word * 10'000 + (word >> 32));
  }
  return true;
}

/// Decimal text with exactly `scale` fraction digits, and few enough in all that it cannot overflow.
/// Nothing for any other text.
template <class Value>
[[gnu::always_inline]] inline std::optional<Value> plainDecimalOf(std::string_view text, size_t scale) {
  const bool negative = text.starts_with('-');
  text.remove_prefix(negative ? 1 : 0);
  const size_t tail = scale == 0 ? 0 : scale + 1;
  constexpr size_t kMostDigits = sizeof(Value) == sizeof(int64_t) ? 18 : kMaxInt128Digits;
  if (text.size() <= tail || text.size() - tail + scale > kMostDigits) return std::nullopt;
  const size_t whole = text.size() - tail;
  if (scale != 0 && text[whole] != '.') return std::nullopt;
  Value value = 0;
  if (!appendDigits(value, text.data(), whole) ||
      !appendDigits(value, text.data() + text.size() - scale, scale))
    return std::nullopt;
  return value * (1 - 2 * static_cast<int>(negative));
}

/// From 36 characters in lower case.
inline std::optional<UInt128> uuidOf(std::string_view text) {
  static constexpr std::array<uint8_t, 256> kHexDigits = [] {
    std::array<uint8_t, 256> digits{};
    digits.fill(0xFF);
    for (uint8_t i = 0; i < 16; ++i) digits["0123456789abcdef"[i]] = i;
    return digits;
  }();
  if (text.size() != 36) return std::nullopt;
  uint8_t seen = 0;
  const auto append = [&](uint64_t bits, size_t from, size_t count) {
    for (size_t i = from; i < from + count; ++i) {
      const uint8_t digit = kHexDigits[static_cast<uint8_t>(text[i])];
      seen |= digit;
      bits = bits << 4 | digit;
    }
    return bits;
  };
  const uint64_t high = append(append(append(0, 0, 8), 9, 4), 14, 4);
  const uint64_t low = append(append(0, 19, 4), 24, 12);
  if (seen > 15) return std::nullopt;
  return UInt128{high} << 64 | low;
}

}  // namespace waybill::mariadb
