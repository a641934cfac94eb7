#include "manifest/values.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <limits>
#include <span>

#include "core/error.h"
#include "manifest/text.h"

namespace waybill::manifest {
namespace {

struct Unit {
  std::string_view names;
  uint64_t factor;
};

// A bare `M` is missing on purpose: Kubernetes reads it as 10^6 and Docker as 2^20.
constexpr std::array<Unit, 9> kSizeUnits{{{"b", 1},
                                          {"kb", 1'000},
                                          {"mb", 1'000'000},
                                          {"gb", 1'000'000'000},
                                          {"tb", 1'000'000'000'000},
                                          {"kib ki", uint64_t{1} << 10},
                                          {"mib mi", uint64_t{1} << 20},
                                          {"gib gi", uint64_t{1} << 30},
                                          {"tib ti", uint64_t{1} << 40}}};

constexpr std::array<Unit, 6> kTimeUnits{{{"ms", 1},
                                          {"s sec second seconds", 1'000},
                                          {"m min minute minutes", 60'000},
                                          {"h hour hours", 3'600'000},
                                          {"d day days", 86'400'000},
                                          {"w week weeks", 604'800'000}}};

/// A number and its unit, in whole multiples of the smallest unit.
std::optional<uint64_t> parseQuantity(std::string_view text, std::span<const Unit> units,
                                      std::string_view impliedUnit) {
  const std::string_view number = text.substr(0, text.find_first_not_of("0123456789_."));
  const std::string typedUnit = toLower(trim(text.substr(number.size())));
  const auto unit = std::find_if(units.begin(), units.end(), [&](const Unit& candidate) {
    return contains(split(candidate.names, ' '), typedUnit.empty() ? impliedUnit : typedUnit);
  });
  const size_t point = number.find('.');
  const std::string_view decimals = point == std::string_view::npos ? "0" : number.substr(point + 1);
  const std::optional<uint64_t> whole = parseCount(number.substr(0, point));
  const std::optional<uint64_t> fraction = parseCount(decimals);
  if (unit == units.end() || !whole || !fraction || decimals.size() > 9) return std::nullopt;
  if (point != std::string_view::npos && unit->factor == 1) return std::nullopt;
  const Int128 value =
      Int128{*whole} * unit->factor + Int128{*fraction} * unit->factor / kPowersOfTen[decimals.size()];
  if (value > std::numeric_limits<int64_t>::max()) return std::nullopt;
  return static_cast<uint64_t>(value);
}

template <class T>
T require(const std::optional<T>& value, std::string_view what, std::string_view form,
          std::string_view text) {
  if (!value) throw Error(ErrorKind::Usage, fmt::format("{} must be {}, not {}", what, form, show(text)));
  return *value;
}

Words namesOf(std::span<const Unit> units) {
  Words names;
  for (const Unit& unit : units) std::ranges::copy(split(unit.names, ' '), std::back_inserter(names));
  return names;
}

}  // namespace

Words flagWords(bool value) {
  return value ? Words{"true", "yes", "y", "on", "1"} : Words{"false", "no", "n", "off", "0"};
}

Words sizeUnits() {
  return namesOf(kSizeUnits);
}

Words timeUnits() {
  return namesOf(kTimeUnits);
}

std::optional<bool> parseFlag(std::string_view text) {
  const std::string word = toLower(trim(text));
  if (contains(flagWords(true), word)) return true;
  if (contains(flagWords(false), word)) return false;
  return std::nullopt;
}

std::optional<uint64_t> parseCount(std::string_view text) {
  std::string digits(trim(text));
  std::erase(digits, '_');
  uint64_t value = 0;
  const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), value);
  if (error != std::errc() || end != digits.data() + digits.size()) return std::nullopt;
  return value;
}

std::optional<double> parseNumber(std::string_view text) {
  const std::string digits(trim(text));
  double value = 0;
  const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), value);
  if (error != std::errc() || end != digits.data() + digits.size()) return std::nullopt;
  if (!std::isfinite(value) || value < 0) return std::nullopt;
  return value;
}

std::optional<uint64_t> parseSize(std::string_view text) {
  return parseQuantity(trim(text), kSizeUnits, "b");
}

std::optional<std::chrono::milliseconds> parseTimeSpan(std::string_view text) {
  // `1M` may mean a month.
  if (!trim(text).ends_with('M')) {
    if (const auto millis = parseQuantity(trim(text), kTimeUnits, "s"))
      return std::chrono::milliseconds(*millis);
  }
  return parseDuration(trim(text));
}

Instant parseTimeArgument(std::string_view what, std::string_view text) {
  return require(parseInstant(trim(text)), what, kTimeForm, text);
}

uint64_t parseSizeArgument(std::string_view what, std::string_view text) {
  return require(parseSize(text), what, kSizeForm, text);
}

std::chrono::milliseconds parseDurationArgument(std::string_view what, std::string_view text) {
  return require(parseTimeSpan(text), what, kDurationForm, text);
}

}  // namespace waybill::manifest
