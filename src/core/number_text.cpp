#include "core/number_text.h"

#include <fmt/core.h>

#include <charconv>

namespace waybill {

std::string formatDecimal(Int128 unscaled, int scale) {
  const auto bits = static_cast<UInt128>(unscaled);
  std::string text = fmt::format("{:0{}}", unscaled < 0 ? -bits : bits, scale + 1);
  if (scale > 0) text.insert(text.size() - scale, 1, '.');
  return unscaled < 0 ? "-" + text : text;
}

std::string formatHex(UInt128 number) {
  return fmt::format("{:032x}", number);
}

std::string formatUuid(UInt128 uuid) {
  std::string text = formatHex(uuid);
  for (const size_t position : {20, 16, 12, 8}) text.insert(position, 1, '-');
  return text;
}

std::optional<UInt128> parseUuid(std::string_view text) {
  constexpr std::string_view kPattern = "00000000-0000-0000-0000-000000000000";
  if (text.size() != kPattern.size()) return std::nullopt;
  UInt128 uuid = 0;
  for (size_t i = 0; i < text.size(); ++i) {
    if (kPattern[i] == '-' && text[i] == '-') continue;
    unsigned digit = 0;
    if (kPattern[i] == '-' || std::from_chars(&text[i], &text[i] + 1, digit, 16).ec != std::errc())
      return std::nullopt;
    uuid = uuid << 4 | digit;
  }
  return uuid;
}

std::optional<ParsedDecimal> parseDecimal(std::string_view digits, int scale, Rounding rounding) {
  const int sign = digits.starts_with('-') ? -1 : 1;
  digits.remove_prefix(sign < 0 ? 1 : 0);
  const std::string_view whole = digits.substr(0, digits.find('.'));
  const std::string_view fraction = digits.substr(std::min(whole.size() + 1, digits.size()));
  const auto isDigits = [](std::string_view text) {
    return text.find_first_not_of("0123456789") == std::string_view::npos;
  };
  if (whole.empty() || !isDigits(whole) || !isDigits(fraction)) return std::nullopt;

  Int128 value = 0;
  bool overflow = false;
  const auto append = [&](char digit) {
    overflow = overflow || __builtin_mul_overflow(value, 10, &value) ||
               __builtin_add_overflow(value, (digit - '0') * sign, &value);
  };
  for (const char digit : whole) append(digit);
  const auto kept = static_cast<size_t>(scale);
  for (size_t i = 0; i < kept; ++i) append(i < fraction.size() ? fraction[i] : '0');

  const std::string_view cut = fraction.substr(std::min(kept, fraction.size()));
  const bool roundUp = rounding == Rounding::Nearest && !cut.empty() && cut[0] >= '5';
  if (overflow || __builtin_add_overflow(value, roundUp ? sign : 0, &value)) return std::nullopt;
  return ParsedDecimal{value, cut.find_first_not_of('0') == std::string_view::npos};
}

std::string formatBytes(uint64_t bytes) {
  if (bytes < 1024) return fmt::format("{} bytes", bytes);
  auto amount = static_cast<double>(bytes) / 1024;
  std::string_view prefixes = "KMGTPE";
  for (; amount >= 1024; amount /= 1024) prefixes.remove_prefix(1);
  return fmt::format("{:.1f} {}iB", amount, prefixes[0]);
}

std::string formatCount(uint64_t count) {
  std::string text = std::to_string(count);
  for (size_t end = text.size(); end > 3; end -= 3) text.insert(end - 3, 1, ',');
  return text;
}

std::string counted(uint64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", formatCount(count), noun, count == 1 ? "" : "s");
}

}  // namespace waybill
