#pragma once

// For loops over cells. NULLs fall at random, and a mispredicted branch costs more than the cell's work.

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <string_view>

#include "core/batch.h"

namespace waybill {

/// Stands in for the bytes of a NULL, padding included.
inline constexpr std::array<char, 2 * kStringPadding> kZeroBytes{};

/// As `condition ? yes : no`, which compilers turn into a branch.
template <class T>
T pick(bool condition, T yes, T no) {
  const std::array<T, 2> both{no, yes};
  return both[condition ? 1 : 0];
}

template <class Integer>
Integer zeroIf(bool condition, Integer value) {
  return static_cast<Integer>(value & (static_cast<Integer>(condition) - 1));
}

/// A number, and 0 for NULL.
template <class T>
T valueOrZero(const Column& column, size_t row) {
  if constexpr (std::is_same_v<T, double>) {
    return std::bit_cast<double>(zeroIf(column.isNull(row), column.at<uint64_t>(row)));
  } else {
    return zeroIf(column.isNull(row), column.at<T>(row));
  }
}

/// The size of a string, and 0 for NULL.
inline size_t sizeAt(const Column& column, size_t row) {
  return zeroIf(column.isNull(row), column.at<std::string_view>(row).size());
}

/// A string, and an empty one for NULL. Its padding can be read even so.
inline std::string_view bytesAt(const Column& column, size_t row) {
  const size_t size = sizeAt(column, row);
  return {pick(size == 0, kZeroBytes.data(), column.at<std::string_view>(row).data()), size};
}

inline size_t totalBytes(const Column& column, size_t rows) {
  size_t total = 0;
  for (size_t row = 0; row < rows; ++row) total += sizeAt(column, row);
  return total;
}

/// As memcpy, without a call for the sizes that most values have.
inline void copyBytes(char* to, const char* from, size_t size) {
  const auto bothEnds = [=]<size_t kBytes>(std::array<char, kBytes>) {
    std::memcpy(to, from, kBytes);
    std::memcpy(to + size - kBytes, from + size - kBytes, kBytes);
  };
  if (size == 0) return;
  if (size >= 16 && size <= 32) return bothEnds(std::array<char, 16>{});
  if (size >= 8 && size < 16) return bothEnds(std::array<char, 8>{});
  std::memcpy(to, from, size);
}

/// The first `size` bytes, or eight if there are more, as an unsigned number. Reads eight in any case.
inline uint64_t loadLow(const char* data, size_t size) {
  static constexpr std::array<uint64_t, 9> kMasks = [] {
    std::array<uint64_t, 9> masks{};
    for (size_t i = 1; i < masks.size(); ++i) masks[i] = masks[i - 1] << 8 | 0xFF;
    return masks;
  }();
  return loadUnaligned<uint64_t>(data) & kMasks[std::min<size_t>(size, 8)];
}

}  // namespace waybill
