#include "clickhouse/sql.h"

#include <algorithm>

namespace waybill::clickhouse {
namespace {

constexpr size_t kNone = std::string_view::npos;

/// The length of the comment that `sql` starts with. 0 if there is none, or if it is never closed.
size_t commentLength(std::string_view sql) {
  for (const std::string_view opening : {"--", "//", "# ", "#!"}) {
    if (sql.starts_with(opening)) return std::min(sql.find('\n'), sql.size());
  }
  if (!sql.starts_with("/*")) return 0;
  for (size_t at = 2, depth = 1; at < sql.size();) {
    const std::string_view pair = sql.substr(at, 2);
    at += pair == "/*" || pair == "*/" ? 2 : 1;
    if (pair == "/*") ++depth;
    if (pair == "*/" && --depth == 0) return at;
  }
  return 0;
}

/// The length of the string, quoted name or heredoc that `sql` starts with, or else 1.
size_t quotedLength(std::string_view sql) {
  if (sql[0] == '$') {
    const std::string_view tag = sql.substr(0, sql.find('$', 1) + 1);
    const size_t closing = tag.empty() ? kNone : sql.find(tag, tag.size());
    return closing == kNone ? 1 : closing + tag.size();
  }
  if (sql[0] != '\'' && sql[0] != '"' && sql[0] != '`') return 1;
  for (size_t at = 1; at < sql.size(); at += sql[at] == '\\' ? 2 : 1) {
    if (sql[at] == sql[0]) return at + 1;
  }
  return sql.size();
}

}  // namespace

std::string asSubquery(std::string_view query) {
  size_t end = 0;
  for (size_t at = 0; at < query.size();) {
    if (const size_t comment = commentLength(query.substr(at))) {
      at += comment;
    } else if (std::string_view("; \t\r\n").find(query[at]) != kNone) {
      ++at;
    } else {
      end = at += quotedLength(query.substr(at));
    }
  }
  return "(\n" + std::string(query.substr(0, end)) + "\n)";
}

std::string quoteName(std::string_view name) {
  std::string quoted = "`";
  for (const char character : name) {
    if (character == '`' || character == '\\') quoted += '\\';
    quoted += character;
  }
  return quoted + "`";
}

std::string quoteTable(const TableName& name) {
  return quoteName(name.schema) + "." + quoteName(name.name);
}

}  // namespace waybill::clickhouse
