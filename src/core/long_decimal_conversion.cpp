#include <fmt/core.h>

#include "core/conversion_parts.h"

namespace waybill {
namespace {

/// Adds one in the last place.
void roundAway(std::string& digits) {
  for (size_t i = digits.size(); i-- > 0 && digits[i] != '-';) {
    if (digits[i] == '.') continue;
    digits[i] = digits[i] == '9' ? '0' : static_cast<char>(digits[i] + 1);
    if (digits[i] != '0') return;
  }
  digits.insert(digits.starts_with('-') ? 1 : 0, 1, '1');
}

std::string fitted(std::string_view digits, const ColumnType& to, Rounding rounding) {
  const size_t point = std::min(digits.find('.'), digits.size());
  const std::string_view lost = digits.substr(std::min(point + 1 + to.scale, digits.size()));
  std::string kept(digits.substr(0, to.scale == 0 ? point : point + 1 + to.scale));
  if (lost.find_first_not_of('0') != std::string_view::npos) {
    if (rounding == Rounding::Refuse) throw BadValue{fmt::format("would lose digits; {}", kAllowRounding)};
    if (rounding == Rounding::Nearest && lost[0] >= '5') roundAway(kept);
  }
  const size_t wholeEnd = std::min(kept.find('.'), kept.size());
  if (wholeEnd - std::min(kept.find_first_not_of("-0"), wholeEnd) >
      static_cast<size_t>(to.precision - to.scale)) {
    throw BadValue{
        fmt::format("has more than {} digits before the point; {}", to.precision - to.scale, kUseWiderType)};
  }
  if (kept.starts_with('-') && kept.find_first_not_of("-0.") == std::string::npos) kept.erase(0, 1);
  return kept;
}

}  // namespace

Conversion planLongDecimalConversion(const ColumnType& from, const ColumnType& to, Rounding rounding) {
  return {chain(toTextForm(from), mapToStrings<std::string_view>([to, rounding](std::string_view digits) {
                  return fitted(digits, to, rounding);
                })),
          rounding != Rounding::Refuse && to.scale < from.scale};
}

}  // namespace waybill
