#include <algorithm>

#include "core/conversion_parts.h"

namespace waybill {
namespace {

template <class T>
using Unsigned = std::conditional_t<sizeof(T) == sizeof(uint64_t), uint64_t, UInt128>;

/// Looks at the values under NULL too. `min` and `max` are less than half of all numbers apart, so one of
/// the differences is negative for any number outside.
template <class T>
bool allWithin(const Column column, size_t rows, Unsigned<T> min, Unsigned<T> max) {
  Unsigned<T> signs = 0;
  for (size_t row = 0; row < rows; ++row) {
    const auto value = column.at<Unsigned<T>>(row);
    signs |= (value - min) | (max - value);
  }
  return static_cast<T>(signs) >= 0;
}

template <class From, class To>
Kernel scaleWholeAs(const ColumnType& to, Int128 factor, Kernel exact) {
  constexpr Int128 kLimit = (Int128{1} << (sizeof(From) * 8 - 2)) - 1;
  const Int128 min = std::max(to.min < 0 ? to.min / factor : (to.min + factor - 1) / factor, -kLimit);
  const Int128 max = std::min(floorDivide(to.max, factor), kLimit);
  if (min > max) return exact;
  return
      [=, exact = std::move(exact), results = std::make_shared<Buffer>()](const Column& input, size_t rows) {
        const Column column = input;
        if (!allWithin<From>(column, rows, min, max)) return exact(column, rows);
        if (std::is_same_v<From, To> && factor == 1) return Column{column.values, column.nulls};
        To* const out = results->reserve<To>(rows);
        const auto by = static_cast<To>(factor);
        for (size_t row = 0; row < rows; ++row) out[row] = static_cast<To>(column.at<From>(row)) * by;
        return Column{results->data(), column.nulls};
      };
}

}  // namespace

Kernel scaleWhole(const ColumnType& from, const ColumnType& to, Int128 factor, Kernel exact) {
  return withIntegerStorage(from, [&]<class From>(From) {
    return withIntegerStorage(
        to, [&]<class To>(To) { return scaleWholeAs<From, To>(to, factor, std::move(exact)); });
  });
}

}  // namespace waybill
