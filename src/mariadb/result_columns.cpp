#include "mariadb/result_columns.h"

#include <fmt/core.h>

#include <algorithm>

namespace waybill::mariadb {
namespace {

constexpr unsigned kBinaryCollation = 63;
constexpr unsigned long kLongestRow = 0xFFFF;

WireForm formOf(enum_field_types type) {
  switch (type) {
    case MYSQL_TYPE_TINY: return WireForm::Int8;
    case MYSQL_TYPE_SHORT:
    case MYSQL_TYPE_YEAR: return WireForm::Int16;
    case MYSQL_TYPE_INT24:
    case MYSQL_TYPE_LONG: return WireForm::Int32;
    case MYSQL_TYPE_LONGLONG: return WireForm::Int64;
    case MYSQL_TYPE_FLOAT: return WireForm::Float;
    case MYSQL_TYPE_DOUBLE: return WireForm::Double;
    case MYSQL_TYPE_DATE:
    case MYSQL_TYPE_DATETIME:
    case MYSQL_TYPE_TIMESTAMP: return WireForm::DateTime;
    case MYSQL_TYPE_TIME: return WireForm::Time;
    case MYSQL_TYPE_NULL: return WireForm::Null;
    default: return WireForm::Counted;
  }
}

/// Null for bytes.
const MARIADB_CHARSET_INFO* charsetOf(const MYSQL_FIELD& field) {
  if (field.charsetnr == kBinaryCollation) return nullptr;
  if (const MARIADB_CHARSET_INFO* const known = mariadb_get_charset_by_nr(field.charsetnr)) return known;
  throw Error(
      ErrorKind::Failed,
      fmt::format("column {} has collation number {}, which this client library does not know; CONVERT "
                  "it to utf8mb4 in `source.query`",
                  field.name, field.charsetnr));
}

std::string_view attributeOf(const MYSQL_FIELD& field, mariadb_field_attr_t which) {
  MARIADB_CONST_STRING value{};
  mariadb_field_attr(&value, &field, which);
  return {value.str, value.length};
}

std::string declareString(const MYSQL_FIELD& field) {
  const MARIADB_CHARSET_INFO* const charset = charsetOf(field);
  const bool isLong = field.type >= MYSQL_TYPE_TINY_BLOB && field.type <= MYSQL_TYPE_BLOB;
  const unsigned long characters = field.length / (charset == nullptr ? 1 : charset->char_maxlen);
  const std::string suffix = charset == nullptr ? "" : fmt::format(" CHARACTER SET {}", charset->csname);
  if (isLong && suffix.ends_with("utf8mb4") && attributeOf(field, MARIADB_FIELD_ATTR_FORMAT_NAME) == "json")
    return "json";
  if (isLong || characters > kLongestRow) {
    const std::string_view size = field.length <= 0xFFFF ? "" : field.length <= 0xFFFFFF ? "medium" : "long";
    return fmt::format("{}{}{}", size, charset == nullptr ? "blob" : "text", suffix);
  }
  const bool isFixed = field.type == MYSQL_TYPE_STRING && (field.flags & (ENUM_FLAG | SET_FLAG)) == 0;
  return fmt::format("{}{}({}){}", isFixed ? "" : "var", charset == nullptr ? "binary" : "char", characters,
                     suffix);
}

std::string declare(const MYSQL_FIELD& field) {
  if (const std::string_view ownName = attributeOf(field, MARIADB_FIELD_ATTR_DATA_TYPE_NAME);
      !ownName.empty())
    return std::string(ownName);
  const bool isUnsigned = (field.flags & UNSIGNED_FLAG) != 0;
  const std::string sign = isUnsigned ? " unsigned" : "";
  const unsigned timeScale = std::min<unsigned>(field.decimals, kMostTimeScale);
  switch (field.type) {
    case MYSQL_TYPE_TINY: return "tinyint" + sign;
    case MYSQL_TYPE_SHORT: return "smallint" + sign;
    case MYSQL_TYPE_INT24: return "mediumint" + sign;
    case MYSQL_TYPE_LONG: return "int" + sign;
    case MYSQL_TYPE_LONGLONG: return "bigint" + sign;
    case MYSQL_TYPE_DECIMAL:
    case MYSQL_TYPE_NEWDECIMAL: {
      // The length counts the sign and the point.
      const auto digits =
          static_cast<int64_t>(field.length) - (isUnsigned ? 0 : 1) - (field.decimals > 0 ? 1 : 0);
      return fmt::format("decimal({},{}){}",
                         std::clamp<int64_t>(digits, std::max(field.decimals, 1U), kMostDecimalDigits),
                         field.decimals, sign);
    }
    case MYSQL_TYPE_FLOAT: return "float";
    case MYSQL_TYPE_DOUBLE: return "double";
    case MYSQL_TYPE_BIT: return fmt::format("bit({})", field.length);
    case MYSQL_TYPE_YEAR: return fmt::format("year({})", field.length);
    case MYSQL_TYPE_DATE: return "date";
    case MYSQL_TYPE_DATETIME: return fmt::format("datetime({})", timeScale);
    case MYSQL_TYPE_TIMESTAMP: return fmt::format("timestamp({})", timeScale);
    case MYSQL_TYPE_TIME: return fmt::format("time({})", timeScale);
    case MYSQL_TYPE_GEOMETRY: return "geometry";
    case MYSQL_TYPE_NULL: return "varchar(1) CHARACTER SET utf8mb4";
    default: return declareString(field);
  }
}

}  // namespace

StoredText::StoredText(Connection& connection) : connection_(connection) {
  connection.execute("SET character_set_results = NULL");
}

StoredText::~StoredText() {
  try {
    connection_.execute("SET character_set_results = utf8mb4");
  } catch (const Error&) {
    connection_.wire().abandon();
  }
}

std::vector<WireColumn> wireColumnsOf(Connection& connection, const Statement& statement) {
  std::vector<WireColumn> columns;
  for (const MYSQL_FIELD& field : statement.fields()) {
    WireColumn& column =
        columns.emplace_back(WireColumn{field.name, formOf(field.type), (field.flags & UNSIGNED_FLAG) != 0});
    if (column.form != WireForm::Counted) continue;
    if (const MARIADB_CHARSET_INFO* const charset = charsetOf(field))
      column.charset = &connection.charset(charset->csname);
  }
  return columns;
}

std::vector<CatalogColumn> describeSelect(Connection& connection, std::string_view sql) {
  const StoredText storedText(connection);
  const Statement statement(connection.wire(), sql);
  if (statement.parameterCount() > 0)
    throw Error(ErrorKind::Usage,
                "the query has a `?`, and nothing gives it a value; write the value in its place");
  std::vector<CatalogColumn> columns;
  for (const MYSQL_FIELD& field : statement.fields()) {
    CatalogColumn& column = columns.emplace_back(CatalogColumn{
        .name = field.name, .declaredType = declare(field), .nullable = (field.flags & NOT_NULL_FLAG) == 0});
    column.interpret(connection.facts().versionNumber);
  }
  return columns;
}

}  // namespace waybill::mariadb
