#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "core/numbers.h"
#include "core/value_rules.h"

namespace waybill {

/// `unscaled` * 10^-scale, with exactly `scale` fraction digits.
std::string formatDecimal(Int128 unscaled, int scale);

/// Lower case, with the usual four hyphens.
std::string formatUuid(UInt128 uuid);

/// Reads that form, in either letter case.
std::optional<UInt128> parseUuid(std::string_view text);

/// 32 lower-case hex digits.
std::string formatHex(UInt128 number);

struct ParsedDecimal {
  Int128 unscaled = 0;
  bool exact = true;  ///< No digit but 0 lay beyond the scale.
};

/// Reads plain decimal digits with an optional minus sign and point, in units of 10^-scale. Further
/// digits are cut off, unless `rounding` is Nearest. Nothing if that is no number, or beyond an Int128.
std::optional<ParsedDecimal> parseDecimal(std::string_view digits, int scale, Rounding rounding);

/// A byte count for people, such as `1.5 MiB`.
std::string formatBytes(uint64_t bytes);

/// A count for people, such as `1,234,567`.
std::string formatCount(uint64_t count);
/// The same with its noun, such as `1 row` or `2 rows`.
std::string counted(uint64_t count, std::string_view noun);

}  // namespace waybill
