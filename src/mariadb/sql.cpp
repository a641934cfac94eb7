#include "mariadb/sql.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>

#include "core/time_text.h"

namespace waybill::mariadb {
namespace {

std::string timeLiteral(int64_t ticks, const ColumnType& type) {
  char text[timestampLength(9)];
  const bool isDate = type.kind == Kind::Date;
  const char* const end = isDate ? writeDate(text, ticks) : writeTimestamp(text, ticks, type.scale);
  return fmt::format("{}'{}'", isDate ? "DATE" : "TIMESTAMP", std::string_view(text, end - text));
}

bool isSpace(char letter) {
  return std::isspace(static_cast<unsigned char>(letter)) != 0;
}

/// The length of the comment that `sql` starts with, or 0. One that the server runs does not count.
size_t commentLength(std::string_view sql) {
  if (sql[0] == '#' || (sql.starts_with("--") && (sql.size() == 2 || isSpace(sql[2]))))
    return std::min(sql.find('\n'), sql.size());
  if (!sql.starts_with("/*") || sql.starts_with("/*!") || sql.starts_with("/*M!")) return 0;
  const size_t closing = sql.find("*/", 2);
  return closing == std::string_view::npos ? 0 : closing + 2;
}

/// The length of the string or quoted name that `sql` starts with, or else 1.
size_t quotedLength(std::string_view sql) {
  if (sql[0] != '\'' && sql[0] != '"' && sql[0] != '`') return 1;
  for (size_t at = 1; at < sql.size(); at += sql[at] == '\\' && sql[0] != '`' ? 2 : 1) {
    if (sql[at] == sql[0]) return at + 1;
  }
  return sql.size();
}

}  // namespace

std::string quoteName(std::string_view name) {
  std::string quoted = "`";
  for (const char letter : name) quoted.append(letter == '`' ? 2 : 1, letter);
  return quoted + "`";
}

std::string quoteTable(const TableName& table) {
  return table.schema.empty() ? quoteName(table.name) : quoteName(table.schema) + "." + quoteName(table.name);
}

std::string quoteText(std::string_view text) {
  std::string quoted = "'";
  for (const char letter : text) quoted.append(letter == '\'' || letter == '\\' ? 2 : 1, letter);
  return quoted + "'";
}

std::string asDerivedTable(std::string_view query) {
  size_t end = 0;
  for (size_t at = 0; at < query.size();) {
    if (const size_t comment = commentLength(query.substr(at))) {
      at += comment;
    } else if (query[at] == ';' || isSpace(query[at])) {
      ++at;
    } else {
      end = at += quotedLength(query.substr(at));
    }
  }
  return fmt::format("({}\n) AS `query`", query.substr(0, end));
}

std::string windowCondition(std::string_view column, const ColumnType& type, const TickRange& window) {
  const std::string name = quoteName(column);
  std::string condition = fmt::format("{} >= {}", name, timeLiteral(window.start, type));
  if (window.end) condition += fmt::format(" AND {} < {}", name, timeLiteral(*window.end, type));
  return condition;
}

}  // namespace waybill::mariadb
