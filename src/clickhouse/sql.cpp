#include "clickhouse/sql.h"

#include <algorithm>

namespace waybill::clickhouse {
namespace {

constexpr size_t kNone = std::string_view::npos;

std::string quoted(std::string_view text, char quote) {
  std::string sql(1, quote);
  for (const char character : text) {
    if (character == quote || character == '\\') sql += '\\';
    sql += character;
  }
  return sql + quote;
}

}  // namespace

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

std::vector<std::string_view> splitList(std::string_view sql) {
  std::vector<std::string_view> items;
  for (size_t start = sql.find_first_not_of(' '); start != kNone;) {
    size_t at = start;
    for (int depth = 0; at < sql.size() && (depth > 0 || sql[at] != ',');
         at += quotedLength(sql.substr(at))) {
      if (sql[at] == '(' || sql[at] == '[') ++depth;
      if (sql[at] == ')' || sql[at] == ']') --depth;
    }
    items.push_back(sql.substr(start, at - start));
    start = sql.find_first_not_of(' ', at + 1);
  }
  return items;
}

std::string escapeField(std::string_view value) {
  std::string escaped;
  for (const char character : value) {
    if (character == '\\' || character == '\t' || character == '\n') escaped += '\\';
    escaped += character;
  }
  return escaped;
}

std::string unescape(std::string_view text) {
  constexpr std::string_view kLetters = "btnfr0";
  constexpr std::string_view kMeanings{"\b\t\n\f\r\0", kLetters.size()};
  std::string plain;
  for (size_t at = 0; at < text.size(); ++at) {
    const bool escaped = text[at] == '\\' && at + 1 < text.size();
    const size_t letter = escaped ? kLetters.find(text[++at]) : kNone;
    plain += letter == kNone ? text[at] : kMeanings[letter];
  }
  return plain;
}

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
  return quoted(name, '`');
}

std::string quoteText(std::string_view text) {
  return quoted(text, '\'');
}

std::string quoteTable(const TableName& name) {
  return quoteName(name.schema) + "." + quoteName(name.name);
}

}  // namespace waybill::clickhouse
