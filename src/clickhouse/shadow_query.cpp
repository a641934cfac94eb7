#include "clickhouse/shadow_query.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cctype>

#include "core/text_list.h"
#include "core/unicode.h"

namespace waybill::clickhouse {
namespace {

/// Those that read no table.
constexpr auto kGenerators = std::to_array<std::string_view>(
    {"numbers", "numbers_mt", "zeros", "values", "generate_series", "generateseries"});

struct Token {
  std::string_view text;

  bool isKeyword(std::string_view word) const { return foldCase(text) == foldCase(word); }
  bool names(const std::string& name) const {
    const bool quoted = text.size() > 1 && (text[0] == '`' || text[0] == '"');
    return quoted ? unescape(text.substr(1, text.size() - 2)) == name : text == name;
  }
};

/// Words, quoted things and single signs, without spaces and comments. They point into `sql`.
std::vector<Token> tokensOf(std::string_view sql) {
  const auto isOfWord = [](unsigned char character) { return std::isalnum(character) || character == '_'; };
  std::vector<Token> tokens;
  while (!sql.empty()) {
    size_t length = commentLength(sql);
    if (length == 0) {
      length = isOfWord(sql[0]) ? std::ranges::find_if_not(sql, isOfWord) - sql.begin() : quotedLength(sql);
      if (!std::isspace(static_cast<unsigned char>(sql[0]))) tokens.push_back({sql.substr(0, length)});
    }
    sql.remove_prefix(length);
  }
  return tokens;
}

[[noreturn]] void refuse(const TableName& target, const std::string& what) {
  throw Error(
      ErrorKind::Failed,
      fmt::format("its SQL {}, and so might not judge the new rows; name {} itself after FROM or JOIN", what,
                  quoteTable(target)));
}

/// Replaces `database.table`, and where that is the current database, also `FROM table`, `JOIN table` and
/// `table.column`.
std::string redirect(std::string_view sql, const TableName& target, bool inCurrentDatabase,
                     const TableName& shadow) {
  const std::vector<Token> tokens = tokensOf(sql);
  const auto at = [&](size_t index) { return index < tokens.size() ? tokens[index] : Token{}; };
  std::string redirected;
  const char* copied = sql.data();
  for (size_t index = 0; index < tokens.size(); ++index) {
    const Token token = tokens[index];
    const Token before = at(index - 1);
    const Token after = at(index + 1);
    if (before.text == ".") continue;
    const bool isBare = inCurrentDatabase && token.names(target.name);
    if (isBare && after.isKeyword("AS") && at(index + 2).text == "(")
      refuse(target, "gives the target's name to a subquery");
    const bool followsFrom = before.isKeyword("FROM") || before.isKeyword("JOIN");
    if (token.names(target.schema) && after.text == "." && at(index + 2).names(target.name)) {
      index += 2;
    } else if (!isBare || followsFrom == (after.text == ".")) {
      continue;
    }
    redirected.append(copied, token.text.data()) += quoteTable(shadow);
    copied = tokens[index].text.data() + tokens[index].text.size();
  }
  return redirected.append(copied, sql.data() + sql.size());
}

/// What follows `label` on a line of a query tree that describes a node of that kind. Empty for other lines.
std::string_view fieldOf(std::string_view line, std::string_view node, std::string_view label) {
  line.remove_prefix(std::min(line.find_first_not_of(' '), line.size()));
  const size_t found = line.find(label);
  if (!line.starts_with(node) || found == std::string_view::npos) return {};
  return line.substr(found + label.size());
}

/// The server's own analysis shows which tables and functions the query uses, wherever they stand in it.
void refuseOtherWaysToTarget(Link& link, const std::string& query, const TableName& target) {
  std::string tables;
  // Later passes would fold some of them away.
  for (const TextRow& row : link.query(
           {.sql = "EXPLAIN QUERY TREE passes = 1 " + query, .settings = {{"enable_analyzer", "1"}}})) {
    const std::string line = row.first().value_or("");
    const std::string_view table = fieldOf(line, "TABLE id", "table_name: ");
    if (!table.empty()) appendItem(tables, quoteText(table.substr(0, table.find(", final: "))));
    const std::string_view generator = fieldOf(line, "TABLE_FUNCTION id", "table_function_name: ");
    if (!generator.empty() && std::ranges::find(kGenerators, foldCase(generator)) == kGenerators.end())
      refuse(target, fmt::format("uses the table function {}", generator));
    if (fieldOf(line, "FUNCTION id", "function_name: ").starts_with("dict"))
      refuse(target, "uses a dictionary, which may be filled from the target");
  }
  if (tables.empty()) return;
  for (const TextRow& row :
       link.query({fmt::format("SELECT concat(database, '.', name) AS full_name, engine, match(engine, "
                               "'^System|(MergeTree|Log|^Memory|^Set|^Join)$') AS has_own_rows FROM "
                               "system.tables WHERE full_name IN ({})",
                               tables)})) {
    if (row.text("full_name") == target.describe())
      refuse(target, "names the target in a place where waybill cannot redirect it");
    if (!row.flag("has_own_rows"))
      refuse(target, fmt::format("reads the {} {}", row.text("engine"), row.text("full_name")));
  }
}

}  // namespace

std::vector<TextRow> queryAsPublished(Link& link, std::string_view sql, const TableName& target,
                                      const TableName& shadow) {
  const std::string query =
      "SELECT * FROM " + redirect(asSubquery(sql), target, target.schema == link.profile().database, shadow);
  refuseOtherWaysToTarget(link, query, target);
  return link.query({query});
}

}  // namespace waybill::clickhouse
