#include "mariadb/statements/column_values.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>

#include "core/calendar.h"
#include "core/time_text.h"
#include "mariadb/statements/parser.h"

namespace waybill::mariadb {
namespace {

constexpr std::string_view kDigits = "0123456789";
constexpr size_t kExactFloatDigits = 6;

[[noreturn]] void refuseDefault(const CatalogColumn& column) {
  throw Unproven{fmt::format("gives column {} a value that the server works out", column.name)};
}

/// With `scale` digits after the point. Nothing if the server would round it, or it is not that plain.
std::optional<std::string> decimalForm(std::string_view text, size_t scale) {
  const bool isNegative = text.starts_with('-');
  text.remove_prefix(isNegative ? 1 : 0);
  std::string_view whole = text.substr(0, text.find('.'));
  std::string_view fraction = text.substr(std::min(whole.size() + 1, text.size()));
  if (whole.size() + fraction.size() == 0 || whole.find_first_not_of(kDigits) != std::string_view::npos ||
      fraction.find_first_not_of(kDigits) != std::string_view::npos)
    return std::nullopt;
  whole.remove_prefix(std::min(whole.find_first_not_of('0'), whole.size()));
  fraction = fraction.substr(0, fraction.find_last_not_of('0') + 1);
  if (fraction.size() > scale || (isNegative && whole.empty() && fraction.empty())) return std::nullopt;
  return fmt::format("{}{}{}{:0<{}}", isNegative ? "-" : "", whole.empty() ? "0" : whole,
                     scale == 0 ? "" : ".", fraction, scale);
}

std::optional<std::string> doubleForm(const std::string& text) {
  double value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc() || end != text.data() + text.size() || (value == 0 && text.starts_with('-')))
    return std::nullopt;
  return fmt::format("{}", value);
}

/// `pattern` has a 0 for each digit.
bool looksLike(std::string_view text, std::string_view pattern) {
  return std::ranges::equal(text, pattern, [](char letter, char wanted) {
    return wanted == '0' ? kDigits.find(letter) != std::string_view::npos : letter == wanted;
  });
}

/// `zero` is the type's own, without a fraction. A date alone stands for its midnight.
std::optional<std::string> timeForm(const std::string& text, std::string zero, int scale) {
  const size_t wholeSize = zero.size();
  if (scale > 0) zero += "." + std::string(scale, '0');
  const bool isDate = zero.starts_with("0000-") && text.size() == kDateLength;
  if ((!isDate && text.size() < wholeSize) || !looksLike(text, std::string_view(zero).substr(0, text.size())))
    return std::nullopt;
  return text + zero.substr(text.size());
}

std::optional<std::string> textForm(const Literal& literal, const DataType& type) {
  const std::string& text = literal.text;
  if (literal.kind == Literal::Kind::Number &&
      (type.family == Family::Enum || type.family == Family::Set || decimalForm(text, 0) != text))
    return std::nullopt;
  if (type.family == Family::Enum || type.family == Family::Set) {
    const bool isLabel =
        std::ranges::count(type.labels, text) != 0 || (type.family == Family::Set && text.empty());
    return isLabel ? std::optional(text) : std::nullopt;
  }
  // The server cuts off spaces that do not fit, and CHAR keeps none.
  return canHold(type.charset, text) && !text.ends_with(' ') ? std::optional(text) : std::nullopt;
}

std::optional<std::string> formOf(const Literal& literal, const DataType& type) {
  const bool isText = literal.kind == Literal::Kind::Text;
  const int scale = type.scale.value_or(0);
  switch (type.family) {
    case Family::Bit: return isText ? std::nullopt : decimalForm(literal.text, 0);
    case Family::Integer:
    case Family::Decimal: return decimalForm(literal.text, scale);
    case Family::Year:
      return type.length == 4 && looksLike(literal.text, "0000") ? decimalForm(literal.text, 0)
                                                                 : std::nullopt;
    case Family::Float:
      return literal.text.size() <= kExactFloatDigits ? decimalForm(literal.text, 0) : std::nullopt;
    case Family::Double: return type.scale ? decimalForm(literal.text, 0) : doubleForm(literal.text);
    case Family::Date: return isText ? timeForm(literal.text, "0000-00-00", 0) : std::nullopt;
    case Family::DateTime:
      return isText ? timeForm(literal.text, "0000-00-00 00:00:00", scale) : std::nullopt;
    case Family::Time: return isText ? timeForm(literal.text, "00:00:00", scale) : std::nullopt;
    case Family::Char:
    case Family::VarChar:
    case Family::Text:
    case Family::Enum:
    case Family::Set: return textForm(literal, type);
    case Family::VarBinary:
    case Family::Blob: return isText && isAscii(literal.text) ? std::optional(literal.text) : std::nullopt;
    default: return std::nullopt;
  }
}

bool keepsCharacters(const std::string& before, const std::string& after) {
  return before == after ||
         (after.starts_with("utf8") && (before == "latin1" || before == "ascii" || before == "utf8mb3"));
}

bool keepsText(const DataType& before, const DataType& after) {
  constexpr uint64_t kMostBytesOfCharacter = 4;
  if (!keepsCharacters(before.charset, after.charset)) return false;
  switch (after.family) {
    case Family::Char: return before.family == Family::Char && after.length >= before.length;
    case Family::VarChar:
      return (before.family == Family::Char || before.family == Family::VarChar) &&
             after.length >= before.length;
    default:
      if (before.family == Family::Text && before.charset == after.charset)
        return after.length >= before.length;
      return (before.family == Family::Char || before.family == Family::VarChar ||
              before.family == Family::Text) &&
             after.length >= before.length * kMostBytesOfCharacter;
  }
}

bool keepsNumbers(const CatalogColumn& before, const CatalogColumn& after, bool isStrict) {
  const ColumnType& from = before.values.value();
  const ColumnType& to = after.values.value();
  const Family family = before.dataType.value().family;
  if ((family != Family::Integer && family != Family::Decimal) || to.scale < from.scale) return false;
  if (isStrict) return true;
  if (from.kind == Kind::Integer && to.kind == Kind::Integer) return to.min <= from.min && to.max >= from.max;
  return family == Family::Decimal && after.dataType.value().family == Family::Decimal &&
         to.precision - to.scale >= from.precision - from.scale &&
         after.dataType->isUnsigned <= before.dataType->isUnsigned;
}

}  // namespace

bool canHold(const std::string& charset, const std::string& text) {
  const auto startsFourBytes = [](char byte) { return static_cast<uint8_t>(byte) >= 0xF0; };
  return charset == "utf8mb4" || (charset == "utf8mb3" && std::ranges::none_of(text, startsFourBytes)) ||
         (isAscii(text) && charset != "swe7");
}

std::string storedFormOf(const Literal& literal, const CatalogColumn& column) {
  const bool isValue = literal.kind == Literal::Kind::Number || literal.kind == Literal::Kind::Text;
  std::optional<std::string> form = isValue ? formOf(literal, column.dataType.value()) : std::nullopt;
  if (!form) refuseDefault(column);
  return std::move(*form);
}

std::string implicitFormOf(const CatalogColumn& column) {
  const DataType& type = column.dataType.value();
  switch (type.family) {
    case Family::Enum: return type.labels.at(0);
    case Family::Year: return "0";
    case Family::Date:
    case Family::DateTime: return storedFormOf({Literal::Kind::Text, "0000-00-00"}, column);
    case Family::Time: return storedFormOf({Literal::Kind::Text, "00:00:00"}, column);
    default:
      return storedFormOf(column.values.value().isString() ? Literal{Literal::Kind::Text}
                                                           : Literal{Literal::Kind::Number, "0"},
                          column);
  }
}

bool keepsValues(const CatalogColumn& before, const CatalogColumn& after, bool isStrict) {
  const DataType& from = before.dataType.value();
  const DataType& to = after.dataType.value();
  // NULL and 0 would be numbered, and a NULL timestamp would become the time.
  if (after.autoIncrement && !before.autoIncrement) return false;
  if (before.nullable && !after.nullable && (!isStrict || to.family == Family::Timestamp)) return false;
  const bool hasLabels = to.family == Family::Enum || to.family == Family::Set;
  if (hasLabels && before.collation != after.collation) return false;
  if (from == to) return true;
  switch (to.family) {
    case Family::Integer:
    case Family::Decimal: return keepsNumbers(before, after, isStrict);
    case Family::Double:
      return (from.family == Family::Float || from.family == Family::Double) && !from.scale && !to.scale &&
             !to.isUnsigned;
    case Family::Bit: return from.family == to.family && to.length >= from.length;
    case Family::DateTime:
    case Family::Timestamp:
    case Family::Time: return isStrict && from.family == to.family && to.scale >= from.scale;
    case Family::Char:
    case Family::VarChar:
    case Family::Text: return keepsText(from, to);
    case Family::VarBinary:
    case Family::Blob:
      return (from.family == Family::VarBinary || from.family == to.family) && to.length >= from.length;
    case Family::Enum:
    case Family::Set:
      return from.family == to.family &&
             std::ranges::mismatch(from.labels, to.labels).in1 == from.labels.end();
    default: return false;
  }
}

}  // namespace waybill::mariadb
