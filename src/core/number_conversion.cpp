#include <fmt/core.h>

#include <array>
#include <charconv>
#include <cmath>
#include <limits>
#include <utility>

#include "core/conversion_parts.h"
#include "core/number_text.h"
#include "core/text_form.h"

namespace waybill {
namespace {

[[noreturn]] void refuseRange(const ColumnType& to) {
  throw BadValue{fmt::format("is outside the range {} to {}; {}", formatDecimal(to.min, to.scale),
                             formatDecimal(to.max, to.scale), kUseWiderType)};
}

[[noreturn]] void refuseLostDigits() {
  throw BadValue{fmt::format("would lose digits; {}", kAllowRounding)};
}

template <class To>
To inRange(Int128 value, const ColumnType& to) {
  if (value < to.min || value > to.max) refuseRange(to);
  return static_cast<To>(value);
}

double finite(double value) {
  if (!std::isfinite(value)) {
    throw BadValue{
        "is not a finite number; replace it in `source.query`, or exclude the column, or set `as: text` "
        "(--as-text)"};
  }
  return value;
}

Kernel keepFinite() {
  return [exact = mapValues<double, double>(finite)](const Column& column, size_t rows) {
    constexpr uint64_t kExponent = uint64_t{0x7FF} << 52;
    // Only an exponent of all ones carries into the sign.
    uint64_t carried = 0;
    for (size_t row = 0; row < rows; ++row)
      carried |= (column.at<uint64_t>(row) & kExponent) + (uint64_t{1} << 52);
    return carried >> 63 == 0 ? column : exact(column, rows);
  };
}

template <class From, class To>
Kernel rescale(const ColumnType& from, const ColumnType& to, Rounding rounding) {
  if (to.scale >= from.scale) {
    const Int128 factor = kPowersOfTen[to.scale - from.scale];
    return scaleWhole(
        from, to, factor,
        mapValues<From, To>([to, factor, min = to.min / factor, max = to.max / factor](From value) {
          if (value < min || value > max) refuseRange(to);
          return static_cast<To>(value * factor);
        }));
  }
  // A decimal's scale is at most its precision, so the divisor fits its storage.
  const auto divisor = static_cast<From>(kPowersOfTen[from.scale - to.scale]);
  return mapValues<From, To>([to, divisor, rounding](From value) {
    From quotient = value / divisor;
    const From lost = value < 0 ? -(value % divisor) : value % divisor;
    if (lost != 0 && rounding == Rounding::Refuse) refuseLostDigits();
    if (rounding == Rounding::Nearest && lost >= divisor / 2) quotient += value < 0 ? -1 : 1;
    return inRange<To>(quotient, to);
  });
}

template <class To>
To fromDigits(std::string_view digits, const ColumnType& to, Rounding rounding) {
  const std::optional<ParsedDecimal> parsed = parseDecimal(digits, to.scale, rounding);
  if (!parsed) refuseRange(to);
  if (!parsed->exact && rounding == Rounding::Refuse) refuseLostDigits();
  return inRange<To>(parsed->unscaled, to);
}

/// The fewest plain digits that read back as `value`: the number that people mean by it.
std::string shortestDigits(double value, Kind kind) {
  std::array<char, 400> text{};
  const auto format = std::chars_format::fixed;
  return {text.begin(), kind == Kind::Float32
                            ? std::to_chars(text.begin(), text.end(), static_cast<float>(value), format).ptr
                            : std::to_chars(text.begin(), text.end(), value, format).ptr};
}

/// The float next to `nearest` on the side of zero.
double towardsZero(double nearest, Kind kind) {
  return kind == Kind::Float32 ? std::nextafter(static_cast<float>(nearest), 0.0F)
                               : std::nextafter(nearest, 0.0);
}

[[noreturn]] void refuseFloatRange() {
  throw BadValue{"is outside the range of a 32-bit float; use a wider type"};
}

/// Plain digits in a form that sorts by size: the length of the whole part, then all significant text.
std::pair<size_t, std::string_view> magnitudeOf(std::string_view digits) {
  digits.remove_prefix(digits.starts_with('-') ? 1 : 0);
  const size_t point = digits.find('.');
  if (point == std::string_view::npos) return {digits.size(), digits};
  const size_t last = digits.find_last_not_of('0');
  return {point, digits.substr(0, last == point ? point : last + 1)};
}

/// A number too small for the type gives zero.
template <class Float>
double parseFloat(std::string_view digits) {
  Float value = 0;
  const std::errc error = std::from_chars(digits.data(), digits.data() + digits.size(), value).ec;
  if (error != std::errc() && magnitudeOf(digits) > magnitudeOf("1")) refuseFloatRange();
  return value;
}

double floatFromDigits(std::string_view digits, Kind kind, Rounding rounding) {
  const double nearest = kind == Kind::Float32 ? parseFloat<float>(digits) : parseFloat<double>(digits);
  const std::string back = shortestDigits(nearest, kind);
  if (rounding == Rounding::Nearest || magnitudeOf(back) == magnitudeOf(digits)) return nearest;
  if (rounding == Rounding::Refuse) refuseLostDigits();
  return magnitudeOf(back) > magnitudeOf(digits) ? towardsZero(nearest, kind) : nearest;
}

double floatFromExact(Int128 value, int scale, Kind kind, Rounding rounding) {
  const Int128 gapless = Int128{1} << (kind == Kind::Float32 ? 24 : 53);
  if (scale == 0 && value >= -gapless && value <= gapless)
    return static_cast<double>(static_cast<int64_t>(value));
  return floatFromDigits(formatDecimal(value, scale), kind, rounding);
}

double narrowFloat(double value, Rounding rounding, bool nonFinite) {
  if (nonFinite && !std::isfinite(value)) return static_cast<float>(value);
  if (std::abs(finite(value)) > std::numeric_limits<float>::max()) refuseFloatRange();
  const double nearest = static_cast<float>(value);
  if (nearest != value && rounding == Rounding::Refuse) refuseLostDigits();
  const bool overshot = rounding == Rounding::Truncate && std::abs(nearest) > std::abs(value);
  return overshot ? towardsZero(nearest, Kind::Float32) : nearest;
}

std::optional<Conversion> toExact(const ColumnType& from, const ColumnType& to, Rounding rounding) {
  if (!from.isExactNumber() && !from.isFloat() && from.kind != Kind::LongDecimal) return std::nullopt;
  Kernel kernel = withIntegerStorage(to, [&]<class To>(To) -> Kernel {
    if (from.isFloat()) {
      return mapValues<double, To>([to, rounding, kind = from.kind](double value) {
        return fromDigits<To>(shortestDigits(finite(value), kind), to, rounding);
      });
    }
    if (from.kind == Kind::LongDecimal) {
      return mapValues<std::string_view, To>(
          [to, rounding](std::string_view digits) { return fromDigits<To>(digits, to, rounding); });
    }
    // A source may hold more than its declared precision, so only an integer's range is trusted.
    const bool alwaysFits =
        from.kind == Kind::Integer && to.scale == 0 && from.min >= to.min && from.max <= to.max;
    if (alwaysFits && from.storage() == to.storage()) return keepValues;
    return withIntegerStorage(from, [&]<class From>(From) { return rescale<From, To>(from, to, rounding); });
  });
  return Conversion{std::move(kernel),
                    from.isFloat() || (rounding != Rounding::Refuse && to.scale < from.scale)};
}

std::optional<Conversion> toFloat(const ColumnType& from, const ColumnType& to, Rounding rounding) {
  const Kind kind = to.kind;
  if (from.kind == Kind::Float64 && kind == Kind::Float32) {
    return Conversion{mapValues<double, double>([rounding, nonFinite = to.nonFinite](double value) {
                        return narrowFloat(value, rounding, nonFinite);
                      }),
                      rounding != Rounding::Refuse};
  }
  if (from.isFloat() && to.nonFinite) return Conversion{keepValues};
  if (from.isFloat()) return Conversion{keepFinite()};
  if (from.kind == Kind::LongDecimal) {
    return Conversion{mapValues<std::string_view, double>([kind, rounding](std::string_view digits) {
                        return floatFromDigits(digits, kind, rounding);
                      }),
                      true};
  }
  if (!from.isExactNumber()) return std::nullopt;
  return Conversion{
      withIntegerStorage(from,
                         [&]<class From>(From) {
                           return mapValues<From, double>([kind, rounding, scale = from.scale](From value) {
                             return floatFromExact(value, scale, kind, rounding);
                           });
                         }),
      true};
}

/// Text such as `007` or `+1` is refused, since it says more than the number does.
std::string_view plainDigits(std::string_view text) {
  const std::string_view digits = text.substr(text.starts_with('-') ? 1 : 0);
  const size_t point = std::min(digits.find('.'), digits.size());
  const bool plain = point > 0 && (point == 1 || digits[0] != '0') && point + 1 != digits.size() &&
                     digits.find_first_not_of("0123456789.") == std::string_view::npos &&
                     digits.find('.', point + 1) == std::string_view::npos;
  if (!plain) throw BadValue{"is not a plain number such as -12.5"};
  return text;
}

template <class Float>
Kernel parseFloats(const ColumnType& to, Rounding rounding) {
  return mapValues<std::string_view, double>([to, rounding](std::string_view text) -> double {
    Float value = 0;
    std::from_chars(text.data(), text.data() + text.size(), value);
    std::array<char, kTextFormRoom> form{};
    if (std::string_view(form.data(), std::to_chars(form.begin(), form.end(), value).ptr) != text)
      return floatFromDigits(plainDigits(text), to.kind, rounding);
    return to.nonFinite ? value : finite(value);
  });
}

}  // namespace

Conversion planNumberParsing(const ColumnType& to, Rounding rounding) {
  if (to.kind == Kind::Float32) return {parseFloats<float>(to, rounding), true};
  if (to.kind == Kind::Float64) return {parseFloats<double>(to, rounding), true};
  return {chain(mapValues<std::string_view, std::string_view>(plainDigits),
                planNumberConversion(ColumnType::of(Kind::LongDecimal), to, rounding).value().apply),
          true};
}

std::optional<Conversion> planNumberConversion(const ColumnType& from, const ColumnType& to,
                                               Rounding rounding) {
  if (to.isExactNumber()) return toExact(from, to, rounding);
  if (to.isFloat()) return toFloat(from, to, rounding);
  if (to.kind != Kind::LongDecimal) return std::nullopt;
  if (from.isExactNumber() || from.kind == Kind::LongDecimal)
    return planLongDecimalConversion(from, to, rounding);
  if (!from.isFloat()) return std::nullopt;
  return Conversion{chain(mapToStrings<double>([kind = from.kind](double value) {
                            return shortestDigits(finite(value), kind);
                          }),
                          planLongDecimalConversion(ColumnType::of(Kind::LongDecimal), to, rounding).apply),
                    true};
}

}  // namespace waybill
