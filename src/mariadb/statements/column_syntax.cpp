#include "mariadb/statements/column_syntax.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/text_list.h"
#include "core/unicode.h"
#include "mariadb/sql.h"

namespace waybill::mariadb {
namespace {

/// Above this, a lax session gets a TEXT or a BLOB instead.
constexpr uint64_t kMostVarCharBytes = 65532;
constexpr uint32_t kMostFloatBits = 24;

struct Spelling {
  std::string_view words;
  std::string_view type;
  std::string_view size;  ///< If none is given.
  std::string_view unsignedSize;
};

// clang-format off
constexpr Spelling kSpellings[] = {
    {"TINYINT INT1", "tinyint", "4", "3"}, {"BOOL BOOLEAN", "tinyint", "1"}, {"SMALLINT INT2", "smallint", "6", "5"},
    {"MEDIUMINT INT3", "mediumint", "9", "8"}, {"INT INTEGER INT4", "int", "11", "10"},
    {"BIGINT INT8", "bigint", "20"}, {"DECIMAL DEC NUMERIC FIXED", "decimal", "10,0"}, {"BIT", "bit", "1"},
    {"YEAR", "year", "4"}, {"CHAR CHARACTER", "char", "1"}, {"BINARY", "binary", "1"},
};
// clang-format on

std::string takeLabels(Parser& parser) {
  std::string labels;
  parser.expect("(");
  do {
    const Literal label = takeLiteral(parser);
    if (label.kind != Literal::Kind::Text || label.text.ends_with(' ')) throw Unproven{};
    // The catalog doubles quotes and backslashes too.
    appendItem(labels, quoteText(label.text), ",");
  } while (parser.take(","));
  parser.expect(")");
  return "(" + labels + ")";
}

std::string takeType(Parser& parser) {
  if (parser.peek().kind != Token::Kind::Word) throw Unproven{};
  const Token& word = parser.next();
  const Spelling* const known =
      std::ranges::find_if(kSpellings, [&](const Spelling& one) { return word.isOneOf(one.words); });
  const Spelling spelling = known == std::end(kSpellings) ? Spelling{.type = word.text} : *known;
  std::string type = lowerCase(spelling.type);
  if (type == "enum" || type == "set") return type + takeLabels(parser);
  if (type == "real") type = parser.reading().session.has(SqlMode::RealAsFloat) ? "float" : "double";
  if (type == "double") parser.take("PRECISION");
  if (type == "char" && parser.take("VARYING")) type = "varchar";
  if (type == "nchar" || type == "nvarchar") throw Unproven{};

  std::string size;
  if (parser.take("(")) {
    const uint32_t first = parser.number();
    size = std::to_string(first);
    if (parser.take(",")) {
      size += fmt::format(",{}", parser.number());
    } else if (type == "decimal") {
      size += ",0";
    } else if (type == "float") {
      type = first > kMostFloatBits ? "double" : "float";
      size.clear();
    } else if (first == 0 && type.find("time") != std::string::npos) {
      size.clear();
    }
    parser.expect(")");
    if (size.starts_with('0') || (type == "year" && first != 4)) throw Unproven{};
  }
  bool isUnsigned = false;
  bool zeroFilled = false;
  for (; parser.peek().isOneOf("SIGNED UNSIGNED ZEROFILL"); parser.next()) {
    isUnsigned = isUnsigned || !parser.peek().is("SIGNED");
    zeroFilled = zeroFilled || parser.peek().is("ZEROFILL");
  }
  if (isUnsigned && type == "year") throw Unproven{};
  if (size.empty())
    size = isUnsigned && !spelling.unsignedSize.empty() ? spelling.unsignedSize : spelling.size;
  return fmt::format("{}{}{}{}", type, size.empty() ? "" : "(" + size + ")", isUnsigned ? " unsigned" : "",
                     zeroFilled ? " zerofill" : "");
}

/// A string is converted to the connection's character set first, which may lack some of it.
std::string takeText(Parser& parser) {
  const Reading& reading = parser.reading();
  std::string text;
  while (parser.peek().kind == Token::Kind::String) text += reading.utf8Of(parser.next());
  const auto& collations = reading.catalog.traits().collations;
  const auto connection = collations.find(reading.session.connectionCollation);
  const std::string charset = connection == collations.end() ? "" : connection->second.charset;
  if (charset.starts_with("utf16") || charset == "utf32" || charset == "ucs2" ||
      (!isAscii(text) && (charset != reading.charset || charset == "binary" ||
                          (charset == "utf8mb3" && !canHold(charset, text)))))
    throw Unproven{"has text that the server may have converted"};
  return text;
}

std::string withoutUtf8Alias(const std::string& name, const ServerTraits& traits) {
  return name == "utf8" || name.starts_with("utf8_") ? traits.utf8 + name.substr(4) : name;
}

const Collation& collationNamed(const std::string& name, const ServerTraits& traits) {
  const Collation* const found = traits.findCollation(name);
  if (found == nullptr) throw Unproven{"depends on a collation that is not known"};
  return *found;
}

bool hasCharset(Family family) {
  return family == Family::Char || family == Family::VarChar || family == Family::Text ||
         family == Family::Enum || family == Family::Set;
}

}  // namespace

bool CollationSyntax::take(Parser& parser) {
  const bool isCollation = parser.take("COLLATE");
  if (!isCollation && !parser.take("CHARSET") && !parser.take("CHARACTER SET")) return false;
  parser.take("=");
  (isCollation ? collation : charset) = withoutUtf8Alias(parser.label(), parser.reading().catalog.traits());
  return true;
}

const Collation& CollationSyntax::resolve(const std::string& inherited, const Reading& reading) const {
  const ServerTraits& traits = reading.catalog.traits();
  if (collation.starts_with("uca1400_"))
    return collationNamed(
        (charset.empty() ? collationNamed(inherited, traits).charset : charset) + "_" + collation, traits);
  if (!collation.empty() || charset.empty())
    return collationNamed(collation.empty() ? inherited : collation, traits);
  for (const auto& [id, candidate] : traits.collations) {
    if (candidate.charset != charset || !candidate.isDefault) continue;
    // From 11.2 the catalog's default depends on a setting, which the log has only if it is not empty.
    if (traits.version >= 110200 && !reading.session.defaultCollations.contains(id)) break;
    const auto other = reading.session.defaultCollations.find(id);
    const auto found =
        traits.collations.find(other == reading.session.defaultCollations.end() ? id : other->second);
    if (found != traits.collations.end()) return found->second;
  }
  return collationNamed("", traits);
}

Literal takeLiteral(Parser& parser) {
  using Kind = Literal::Kind;
  if (parser.take("NULL")) return {};
  if (parser.peek().isOneOf("TRUE FALSE")) return {Kind::Number, parser.next().is("TRUE") ? "1" : "0"};
  if (parser.peek().kind == Token::Kind::String) return {Kind::Text, takeText(parser)};
  if (parser.takeOneOf("CURRENT_TIMESTAMP NOW LOCALTIMESTAMP")) {
    Literal now{Kind::Now};
    if (parser.take("(") && !parser.take(")")) {
      now.text = std::to_string(parser.number());
      parser.expect(")");
    }
    return now;
  }
  const std::string sign = parser.take("-") ? "-" : "";
  if (parser.peek().kind != Token::Kind::Number) throw Unproven{"has a default that is an expression"};
  return {Kind::Number, sign + std::string(parser.next().text)};
}

std::string defaultSqlOf(const std::optional<Literal>& literal, const CatalogColumn& column) {
  if (!literal || literal->kind == Literal::Kind::Null) return "";
  const DataType& type = column.dataType.value();
  if (literal->kind == Literal::Kind::Now) {
    const std::string scale = std::to_string(type.scale.value_or(0));
    if ((type.family != Family::DateTime && type.family != Family::Timestamp) ||
        (!literal->text.empty() && literal->text != scale))
      throw Unproven{"has a default that is an expression"};
    return fmt::format("current_timestamp({})", scale == "0" ? "" : scale);
  }
  const std::string form = storedFormOf(*literal, column);
  const Kind kind = column.values.value().kind;
  return column.values->isString() || column.values->isTime() || kind == Kind::TimeOfDay ? quoteText(form)
                                                                                         : form;
}

ColumnSyntax::ColumnSyntax(std::string columnName, Parser& parser)
    : name(std::move(columnName)), type(takeType(parser)) {
  while (!parser.atEnd() && !parser.peek().isOneOf(", ) FIRST AFTER")) takeAttribute(parser);
}

void ColumnSyntax::takeAttribute(Parser& parser) {
  const auto once = [](auto& slot, auto value) {
    if (slot) throw Unproven{};
    slot = std::move(value);
  };
  if (parser.take("NULL")) return once(nullable, true);
  if (parser.take("NOT NULL")) return once(nullable, false);
  if (parser.take("DEFAULT")) return once(defaultValue, takeLiteral(parser));
  if (parser.take("ON UPDATE")) return once(onUpdate, takeLiteral(parser));
  if (parser.take("AUTO_INCREMENT")) return once(autoIncrement, true);
  if (parser.take("INVISIBLE")) return once(invisible, true);
  if (parser.take("BINARY")) return once(binary, true);
  if (parser.take("PRIMARY KEY") || parser.take("KEY")) return once(primary, true);
  if (parser.take("UNIQUE KEY") || parser.take("UNIQUE")) return once(unique, true);
  if (parser.take("COMMENT")) return parser.skip();
  // A check can make a JSON column of it.
  if (type != "longtext" && parser.take("CHECK")) {
    parser.skip();
    return once(checked, true);
  }
  if (!text.take(parser)) throw Unproven{};
}

CatalogColumn ColumnSyntax::resolve(const std::string& tableCollation, const Reading& reading) const {
  const ServerTraits& traits = reading.catalog.traits();
  const std::optional<DataType> bare = parseDataType(type);
  const bool namesText = binary || !text.charset.empty() || !text.collation.empty();
  if (!bare || (primary && unique) || (namesText && (!hasCharset(bare->family) || type == "json")) ||
      (autoIncrement && (nullable == true || defaultValue)))
    throw Unproven{};
  if (bare->family == Family::Timestamp && !nullable &&
      !reading.session.has(SessionFlag::ExplicitTimestampDefaults))
    throw Unproven{"leaves a TIMESTAMP to the server's old rules"};

  CatalogColumn column{.name = name,
                       .declaredType = type,
                       .nullable = nullable.value_or(!autoIncrement),
                       .hasDefault = defaultValue && defaultValue->kind != Literal::Kind::Null,
                       .autoIncrement = autoIncrement,
                       .invisible = invisible};
  uint64_t mostBytes = bare->length;
  if (type == "json") {
    column.collation = "utf8mb4_bin";
  } else if (hasCharset(bare->family)) {
    const Collation* collation = &text.resolve(tableCollation, reading);
    if (binary)
      collation = &collationNamed(text.collation.empty() ? collation->charset + "_bin" : "", traits);
    const auto isHeld = [&](const std::string& label) { return canHold(collation->charset, label); };
    if (collation->charset == "binary" || !std::ranges::all_of(bare->labels, isHeld)) throw Unproven{};
    column.collation = collation->name;
    column.declaredType += fmt::format(" CHARACTER SET {} COLLATE {}", collation->charset, collation->name);
    mostBytes *= collation->mostBytes;
  }
  if ((bare->family == Family::VarChar || bare->family == Family::VarBinary) && mostBytes > kMostVarCharBytes)
    throw Unproven{};
  column.interpret(traits.version);
  return column;
}

}  // namespace waybill::mariadb
