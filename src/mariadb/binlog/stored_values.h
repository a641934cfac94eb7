#pragma once

// Single values of a row image. Inline, since loops call them per value. They read whole words, so
// `kStringPadding` bytes must follow a row.

#include <cstdint>
#include <vector>

#include "core/calendar.h"
#include "core/instant.h"
#include "mariadb/binlog/table_map.h"

namespace waybill::mariadb::binlog {

/// Of one to eight bytes.
inline uint64_t littleEndian(const char* at, int size) {
  return loadUnaligned<uint64_t>(at) & UINT64_MAX >> (64 - 8 * size);
}

inline int64_t signedLittleEndian(const char* at, int size) {
  return static_cast<int64_t>(loadUnaligned<uint64_t>(at) << (64 - 8 * size)) >> (64 - 8 * size);
}

inline uint64_t bigEndian(const char* at, int size) {
  return __builtin_bswap64(loadUnaligned<uint64_t>(at)) >> (64 - 8 * size);
}

inline int64_t daysAt(const char* at) {
  const auto bits = static_cast<int>(littleEndian(at, 3));
  return daysOf({bits >> 9, bits >> 5 & 15, bits & 31});
}

/// TIME, DATETIME and TIMESTAMP of one scale, as ticks.
class Clock {
 public:
  Clock(int scale, int size)
      : size_(size),
        fractionBits_((scale + 1) / 2 * 8),
        isOdd_(scale % 2 != 0),
        perSecond_(powerOfTen(scale)) {}

  int64_t time(const char* at) const {
    const int64_t value = static_cast<int64_t>(bigEndian(at, size_)) - (int64_t{1} << (8 * size_ - 1));
    const uint64_t bits = value < 0 ? -value : value;
    const int64_t ticks = secondsOfBits(bits >> fractionBits_) * perSecond_ + fraction(bits);
    return value < 0 ? -ticks : ticks;
  }

  int64_t dateTime(const char* at) const {
    const uint64_t bits = bigEndian(at, size_);
    const uint64_t whole = bits >> fractionBits_;
    return (daysOfCount(whole >> 17 & 0x3FFFFF) * kSecondsPerDay + secondsOfBits(whole & 0x1FFFF)) *
               perSecond_ +
           fraction(bits);
  }

  int64_t timestamp(const char* at) const {
    const uint64_t bits = bigEndian(at, size_);
    return orZeroDate(static_cast<int64_t>(bits >> fractionBits_) * perSecond_ + fraction(bits));
  }

  // Without a fraction, the old formats hold decimal digits such as 235959. With one, they count ticks.

  int64_t oldTime(const char* at) const {
    constexpr int64_t kZeroSeconds = 839 * 3600;
    if (perSecond_ == 1) return secondsOfDigits(signedLittleEndian(at, size_));
    return static_cast<int64_t>(bigEndian(at, size_)) - kZeroSeconds * perSecond_;
  }

  int64_t oldDateTime(const char* at) const {
    if (perSecond_ == 1) {
      const auto digits = loadUnaligned<int64_t>(at);
      const auto date = static_cast<int>(digits / 1'000'000);
      return daysOf({date / 10'000, date / 100 % 100, date % 100}) * kSecondsPerDay +
             secondsOfDigits(digits % 1'000'000);
    }
    const auto ticks = static_cast<int64_t>(bigEndian(at, size_));
    const int64_t perDay = kSecondsPerDay * perSecond_;
    return daysOfCount(ticks / perDay) * perDay + ticks % perDay;
  }

  int64_t oldTimestamp(const char* at) const {
    if (perSecond_ == 1) return orZeroDate(loadUnaligned<uint32_t>(at));
    return orZeroDate(static_cast<int64_t>(bigEndian(at, 4) * perSecond_ + bigEndian(at + 4, size_ - 4)));
  }

 private:
  static int64_t secondsOfBits(uint64_t bits) {
    return (bits >> 12) * 3600 + (bits >> 6 & 63) * 60 + (bits & 63);
  }
  static int64_t secondsOfDigits(int64_t digits) {
    return digits / 10'000 * 3600 + digits / 100 % 100 * 60 + digits % 100;
  }
  /// From days counted as if a year had 13 months of 32.
  static int64_t daysOfCount(uint64_t count) {
    const auto days = static_cast<int>(count);
    return daysOf({days / 32 / 13, days / 32 % 13, days % 32});
  }

  /// Each byte of a fraction stands for two digits.
  int64_t fraction(uint64_t bits) const {
    const auto stored = static_cast<uint32_t>(bits & ((uint64_t{1} << fractionBits_) - 1));
    return isOdd_ ? stored / 10 : stored;
  }
  int64_t orZeroDate(int64_t ticks) const {
    return ticks != 0 ? ticks : daysOf({}) * kSecondsPerDay * perSecond_;
  }

  int size_;
  int fractionBits_;
  bool isOdd_;
  int64_t perSecond_;
};

/// A DECIMAL is groups of up to nine digits, counted from the point. Its first bit is set, and then all its
/// bits are flipped if it is negative.
class DecimalFormat {
 public:
  DecimalFormat(int precision, int scale) {
    const auto add = [&](int digits) {
      if (digits > 0) groups_.push_back({digits, bytesForDigits(digits), powerOfTen(digits)});
    };
    add((precision - scale) % 9);
    for (int i = 0; i < (precision - scale) / 9 + scale / 9; ++i) add(9);
    add(scale % 9);
  }

  static bool isNegative(const char* at) { return (*at & 0x80) == 0; }

  /// Calls `take` with each group's value, its number of digits, and ten to the power of that.
  template <class Take>
  void forEachGroup(const char* at, Take take) const {
    const uint32_t sign = isNegative(at) ? UINT32_MAX : 0;
    uint32_t flipped = sign ^ 0x80000000;
    for (const Group& group : groups_) {
      const uint32_t value =
          (__builtin_bswap32(loadUnaligned<uint32_t>(at)) ^ flipped) >> (32 - 8 * group.size);
      if (value >= group.power) [[unlikely]]
        refuseLog("a DECIMAL with more digits than its type");
      take(value, group.digits, group.power);
      at += group.size;
      flipped = sign;
    }
  }

  template <class Value>
  Value unscaled(const char* at) const {
    Value value = 0;
    forEachGroup(at, [&](uint32_t group, int, int64_t power) { value = value * power + group; });
    return isNegative(at) ? -value : value;
  }

 private:
  struct Group {
    int digits;
    int size;
    int64_t power;
  };

  std::vector<Group> groups_;
};

}  // namespace waybill::mariadb::binlog
