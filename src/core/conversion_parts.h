#pragma once

// What the conversions of numbers, times and strings share. Only for them and conversion.cpp.

#include <deque>
#include <memory>

#include "core/buffer.h"
#include "core/conversion.h"

namespace waybill {

using Kernel = decltype(Conversion::apply);

inline constexpr std::string_view kAllowRounding =
    "to allow it, set `rounding: nearest` or `truncate` for the column (--rounding)";
inline constexpr std::string_view kUseWiderType =
    "use a wider type, or `as: text` to create the column as text (--as-text)";

std::optional<Conversion> planNumberConversion(const ColumnType& from, const ColumnType& to,
                                               Rounding rounding);
Conversion planTimeConversion(const ColumnType& from, const ColumnType& to, ValueRules rules,
                              const TimeZone& zone);
std::optional<Conversion> planStringConversion(const ColumnType& from, const ColumnType& to, bool pad);

// From text in the form of core/text_form.h.

Conversion planNumberParsing(const ColumnType& to, Rounding rounding);
Conversion planTimeParsing(const ColumnType& to, ValueRules rules, const TimeZone& zone);

/// From exact numbers of any width.
Conversion planLongDecimalConversion(const ColumnType& from, const ColumnType& to, Rounding rounding);

/// A shortcut for `exact`, which multiplies by `factor` and refuses what lies outside `to`. It takes the
/// columns in which every number fits, in a loop without branches.
Kernel scaleWhole(const ColumnType& from, const ColumnType& to, Int128 factor, Kernel exact);

/// `from` is a date, a timestamp or text.
Kernel nullZeroDates(const ColumnType& from);
Kernel trimZeroBytes();
Kernel toTextForm(const ColumnType& from);

inline Kernel chain(Kernel first, Kernel second) {
  return [first = std::move(first), second = std::move(second)](const Column& column, size_t rows) {
    return second(first(column, rows), rows);
  };
}

inline Column keepValues(const Column& column, size_t /*rows*/) {
  return column;
}

/// Applies `convert`, which takes a From and gives a To or throws BadValue, to every value but NULL.
template <class From, class To, class Convert>
Kernel mapValues(Convert convert) {
  return
      [convert = std::move(convert), results = std::make_shared<Buffer>()](const Column& input, size_t rows) {
        const Column column = input;
        To* const out = results->reserve<To>(rows);
        size_t row = 0;
        try {
          for (; row < rows; ++row) out[row] = column.isNull(row) ? To{} : convert(column.at<From>(row));
        } catch (BadValue& bad) {
          bad.row = row;
          throw;
        }
        return Column{results->data(), column.nulls};
      };
}

template <class From, class IsZero>
Kernel nullWhere(IsZero isZero) {
  return [isZero, bytes = std::make_shared<Buffer>()](const Column& column, size_t rows) {
    char* const nulls = bytes->reserve(rows);
    for (size_t row = 0; row < rows; ++row)
      nulls[row] = column.isNull(row) || isZero(column.at<From>(row)) ? 1 : 0;
    return Column{column.values, nulls, column.zoneMinutes};
  };
}

/// As mapValues, for a `convert` that gives a std::string.
template <class From, class Convert>
Kernel mapToStrings(Convert convert) {
  auto strings = std::make_shared<std::deque<std::string>>();
  Kernel kernel = mapValues<From, std::string_view>([convert = std::move(convert), strings](From value) {
    std::string& kept = strings->emplace_back(convert(value));
    kept.append(kStringPadding, '\0');
    return std::string_view(kept.data(), kept.size() - kStringPadding);
  });
  return [strings, kernel](const Column& column, size_t rows) {
    strings->clear();
    return kernel(column, rows);
  };
}

/// Calls `make` with a zero of the C++ type in which the exact number `type` is stored.
template <class Make>
Kernel withIntegerStorage(const ColumnType& type, Make make) {
  return type.storage() == Storage::Int64 ? make(int64_t{}) : make(Int128{});
}

}  // namespace waybill
