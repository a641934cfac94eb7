#include "mariadb/data_type.h"

#include <algorithm>
#include <cctype>
#include <charconv>

#include "core/calendar.h"

namespace waybill::mariadb {
namespace {

constexpr uint32_t kNeedsLength = UINT32_MAX - 1;
constexpr uint32_t kLongBytes = UINT32_MAX;
constexpr uint32_t kMostFloatBits = 24;
constexpr int kUnsignedTimestampsSince = 110501;
constexpr int64_t kLongestTimeSeconds = 838 * 3600 + 59 * 60 + 59;

struct Spelling {
  std::string_view name;
  Family family;
  uint32_t length = 0;  ///< If none is declared.
  std::string_view charset;
};

// clang-format off
constexpr Spelling kSpellings[] = {
    {"tinyint", Family::Integer, 1}, {"bool", Family::Integer, 1}, {"boolean", Family::Integer, 1},
    {"smallint", Family::Integer, 2}, {"mediumint", Family::Integer, 3}, {"int", Family::Integer, 4},
    {"integer", Family::Integer, 4}, {"bigint", Family::Integer, 8},
    {"bit", Family::Bit, 1}, {"year", Family::Year, 4},
    {"decimal", Family::Decimal, 10}, {"dec", Family::Decimal, 10}, {"numeric", Family::Decimal, 10},
    {"fixed", Family::Decimal, 10},
    {"float", Family::Float}, {"double", Family::Double}, {"real", Family::Double},
    {"date", Family::Date}, {"datetime", Family::DateTime}, {"timestamp", Family::Timestamp},
    {"time", Family::Time},
    {"char", Family::Char, 1}, {"nchar", Family::Char, 1, "utf8mb3"},
    {"varchar", Family::VarChar, kNeedsLength}, {"nvarchar", Family::VarChar, kNeedsLength, "utf8mb3"},
    {"tinytext", Family::Text, 0xFF}, {"text", Family::Text, 0xFFFF}, {"mediumtext", Family::Text, 0xFFFFFF},
    {"longtext", Family::Text, kLongBytes}, {"json", Family::Text, kLongBytes, "utf8mb4"},
    {"binary", Family::Binary, 1}, {"varbinary", Family::VarBinary, kNeedsLength},
    {"tinyblob", Family::Blob, 0xFF}, {"blob", Family::Blob, 0xFFFF}, {"mediumblob", Family::Blob, 0xFFFFFF},
    {"longblob", Family::Blob, kLongBytes},
    {"enum", Family::Enum}, {"set", Family::Set},
    {"uuid", Family::Uuid}, {"inet4", Family::Inet4}, {"inet6", Family::Inet6},
    {"geometry", Family::Geometry}, {"point", Family::Geometry}, {"linestring", Family::Geometry},
    {"polygon", Family::Geometry}, {"multipoint", Family::Geometry}, {"multilinestring", Family::Geometry},
    {"multipolygon", Family::Geometry}, {"geometrycollection", Family::Geometry},
};
// clang-format on

/// Takes tokens off a declaration, and skips the spaces and comments between them.
class Tokens {
 public:
  explicit Tokens(std::string_view text) : rest_(text) {}

  bool atEnd() {
    skipSpace();
    return rest_.empty();
  }

  bool take(char symbol) {
    if (atEnd() || rest_[0] != symbol) return false;
    rest_.remove_prefix(1);
    return true;
  }

  /// In lower case. Empty if no word follows.
  std::string word() {
    skipSpace();
    std::string word;
    for (; !rest_.empty() && (std::isalnum(static_cast<uint8_t>(rest_[0])) != 0 || rest_[0] == '_');
         rest_.remove_prefix(1)) {
      word += static_cast<char>(std::tolower(rest_[0]));
    }
    return word;
  }

  std::optional<uint32_t> number() {
    const std::string digits = word();
    uint32_t value = 0;
    const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), value);
    return error == std::errc() && end == digits.data() + digits.size() ? std::optional(value) : std::nullopt;
  }

  std::optional<std::string> literal() {
    if (!take('\'')) return std::nullopt;
    std::string text;
    for (size_t at = 0; at < rest_.size(); ++at) {
      const char next = at + 1 < rest_.size() ? rest_[at + 1] : '\0';
      if (rest_[at] == '\'' && next != '\'') {
        rest_.remove_prefix(at + 1);
        return text;
      }
      text += rest_[at] == '\\' ? unescaped(next) : rest_[at];
      if (rest_[at] == '\\' || rest_[at] == '\'') ++at;
    }
    return std::nullopt;
  }

 private:
  static char unescaped(char letter) {
    const size_t found = std::string_view("0bnrtZ").find(letter);
    return found == std::string_view::npos ? letter : "\0\b\n\r\t\x1A"[found];
  }

  /// The catalog puts COMPRESSED and the name of an old storage format in comments.
  void skipSpace() {
    while (true) {
      rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n"), rest_.size()));
      const auto comment =
          std::ranges::find_if(kComments, [&](auto known) { return rest_.starts_with(known); });
      if (comment == std::end(kComments)) return;
      rest_.remove_prefix(comment->size());
    }
  }

  static constexpr std::string_view kComments[] = {"/*M!100301 COMPRESSED*/", "/*!100301 COMPRESSED*/",
                                                   "/* mariadb-5.3 */"};
  std::string_view rest_;
};

bool readLabels(Tokens& tokens, DataType& type) {
  if (!tokens.take('(')) return false;
  do {
    std::optional<std::string> label = tokens.literal();
    if (!label) return false;
    type.labels.push_back(std::move(*label));
  } while (tokens.take(','));
  return tokens.take(')');
}

/// Applies what stands in the parentheses after a type's name.
bool applySize(DataType& type, uint32_t first, std::optional<uint32_t> second) {
  switch (type.family) {
    case Family::Integer: return !second;
    case Family::Decimal:
      type.length = first;
      type.scale = second.value_or(0);
      return first >= 1 && first <= kMostDecimalDigits && second.value_or(0) <= first;
    case Family::Float:
    case Family::Double:
      if (second) {
        type.length = first;
        type.scale = *second;
      } else if (first > kMostFloatBits) {
        type.family = Family::Double;
      }
      return true;
    case Family::DateTime:
    case Family::Timestamp:
    case Family::Time: type.scale = first; return !second && first <= kMostTimeScale;
    case Family::Bit: type.length = first; return !second && first >= 1 && first <= 64;
    case Family::Year:
    case Family::Char:
    case Family::VarChar:
    case Family::Binary:
    case Family::VarBinary: type.length = first; return !second;
    default: return false;
  }
}

bool readSize(Tokens& tokens, DataType& type) {
  if (!tokens.take('(')) return type.length != kNeedsLength;
  const std::optional<uint32_t> first = tokens.number();
  std::optional<uint32_t> second;
  if (tokens.take(',')) {
    second = tokens.number();
    if (!second) return false;
  }
  return first && tokens.take(')') && applySize(type, *first, second);
}

bool readAttribute(Tokens& tokens, DataType& type) {
  const std::string word = tokens.word();
  if (word == "unsigned" || word == "zerofill") return type.isUnsigned = true;
  if (word == "signed" || word == "compressed") return true;
  if (word == "precision") return type.family == Family::Double;
  if (word != "collate" && word != "charset" && (word != "character" || tokens.word() != "set")) return false;
  const std::string name = tokens.word();
  if (word != "collate" || (type.charset.empty() && !name.starts_with("uca")))
    type.charset = name.substr(0, name.find('_'));
  if (type.charset == "utf8") type.charset = "utf8mb3";
  return !name.empty();
}

ColumnType integerValues(uint32_t bits, bool isUnsigned) {
  const Int128 count = Int128{1} << bits;
  return isUnsigned ? ColumnType::integer(0, count - 1) : ColumnType::integer(-count / 2, count / 2 - 1);
}

ColumnType timeValues(const DataType& type, int serverVersion) {
  const int scale = type.scale.value_or(0);
  const int64_t second = powerOfTen(scale);
  const auto lastTickOf = [&](int64_t seconds) { return (seconds + 1) * second - 1; };
  if (type.family == Family::Time)
    return ColumnType::timeOfDay(scale, -lastTickOf(kLongestTimeSeconds), lastTickOf(kLongestTimeSeconds));
  ColumnType values = ColumnType::date(kFirstDayOfYear1, kLastDayOfYear9999);
  if (type.family == Family::DateTime) {
    values = ColumnType::timestamp(scale, kFirstDayOfYear1 * kSecondsPerDay * second,
                                   lastTickOf((kLastDayOfYear9999 + 1) * kSecondsPerDay - 1));
  } else if (type.family == Family::Timestamp) {
    values = ColumnType::timestamp(
        scale, 1, lastTickOf(serverVersion >= kUnsignedTimestampsSince ? int64_t{UINT32_MAX} : INT32_MAX));
    values.zoned = true;
  }
  values.zeroDates = true;
  return values;
}

/// In characters, since the catalog shows one beyond U+FFFF as `?` and so has the wrong number of bytes.
uint32_t mostLabelCharacters(const DataType& type) {
  size_t most = 0;
  for (const std::string& label : type.labels) {
    const size_t size = type.charset == "binary"
                            ? label.size()
                            : std::ranges::count_if(label, [](char byte) { return (byte & 0xC0) != 0x80; });
    most = type.family == Family::Enum ? std::max(most, size) : most + size;
  }
  return type.family == Family::Enum ? most : most + type.labels.size() - 1;
}

ColumnType stringValues(const DataType& type) {
  const std::string_view charset = type.charset.empty() ? std::string_view("utf8mb4") : type.charset;
  const uint32_t length = type.labels.empty() ? type.length : mostLabelCharacters(type);
  // A limit of 0 would mean none.
  const uint32_t limit = length == kLongBytes ? 0 : std::max(length, 1U);
  if (charset == "binary" || type.family == Family::Binary || type.family == Family::VarBinary ||
      type.family == Family::Blob) {
    const bool padded = type.family == Family::Binary || type.family == Family::Char;
    return {.kind = Kind::Binary, .maxBytes = limit, .fixedLength = padded && length > 0};
  }
  ColumnType values = ColumnType::of(Kind::Text);
  values.basicPlaneOnly = charset != "utf8mb4" && charset != "utf32" && !charset.starts_with("utf16");
  if (type.family != Family::Text) {
    values.maxCharacters = limit;
  } else if (charset.starts_with("utf8")) {
    values.maxBytes = limit;
  } else {
    values.maxCharacters = limit / (charset == "utf32"                                  ? 4
                                    : charset == "ucs2" || charset.starts_with("utf16") ? 2
                                                                                        : 1);
  }
  return values;
}

}  // namespace

std::optional<DataType> parseDataType(std::string_view declaration) {
  Tokens tokens(declaration);
  const std::string name = tokens.word();
  const Spelling* const spelling = std::ranges::find(kSpellings, name, &Spelling::name);
  if (spelling == std::end(kSpellings)) return std::nullopt;
  DataType type{
      .family = spelling->family, .length = spelling->length, .charset = std::string(spelling->charset)};
  if (type.family == Family::Decimal || type.family == Family::DateTime || type.family == Family::Timestamp ||
      type.family == Family::Time) {
    type.scale = 0;
  }
  const bool hasLabels = type.family == Family::Enum || type.family == Family::Set;
  if (!(hasLabels ? readLabels(tokens, type) : readSize(tokens, type))) return std::nullopt;
  while (!tokens.atEnd()) {
    if (!readAttribute(tokens, type)) return std::nullopt;
  }
  return type;
}

ColumnType valuesOf(const DataType& type, int serverVersion) {
  switch (type.family) {
    case Family::Integer: return integerValues(type.length * 8, type.isUnsigned);
    case Family::Bit: return type.length == 1 ? ColumnType::boolean() : integerValues(type.length, true);
    case Family::Year: return ColumnType::integer(0, 2155);
    case Family::Decimal: {
      ColumnType values = ColumnType::decimal(static_cast<int>(type.length), type.scale.value_or(0));
      if (type.isUnsigned) values.min = 0;
      return values;
    }
    case Family::Float: return ColumnType::of(Kind::Float32);
    case Family::Double: return ColumnType::of(Kind::Float64);
    case Family::Date:
    case Family::DateTime:
    case Family::Timestamp:
    case Family::Time: return timeValues(type, serverVersion);
    case Family::Uuid: return ColumnType::of(Kind::Uuid);
    case Family::Inet4: return {.kind = Kind::Text, .maxCharacters = 15, .basicPlaneOnly = true};
    case Family::Inet6: return {.kind = Kind::Text, .maxCharacters = 45, .basicPlaneOnly = true};
    case Family::Geometry: return ColumnType::of(Kind::Binary);
    default: return stringValues(type);
  }
}

std::string selectExpression(const std::string& quoted, const DataType& type) {
  // A BIT comes as bytes from a table and as digits from an expression, and nothing tells which.
  if (type.family == Family::Bit) return "CAST(" + quoted + " AS UNSIGNED) AS " + quoted;
  // YEAR(2) would lose its century.
  if (type.family == Family::Year && type.length == 2) return "YEAR(" + quoted + ") AS " + quoted;
  return quoted;
}

}  // namespace waybill::mariadb
