#include "sets/table_pattern.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "core/unicode.h"

namespace waybill::sets {
namespace {

size_t afterCharacter(std::string_view utf8, size_t at) {
  ++at;
  while (at < utf8.size() && (static_cast<unsigned char>(utf8[at]) & 0xC0) == 0x80) ++at;
  return at;
}

}  // namespace

bool matchesWildcards(std::string_view pattern, std::string_view text) {
  size_t inPattern = 0;
  size_t inText = 0;
  size_t star = std::string_view::npos;
  size_t afterStar = 0;
  while (inText < text.size()) {
    const char wanted = inPattern < pattern.size() ? pattern[inPattern] : '\0';
    if (wanted == '*') {
      star = inPattern++;
      afterStar = inText;
    } else if (wanted == '?' || (wanted == text[inText] && wanted != '\0')) {
      inText = wanted == '?' ? afterCharacter(text, inText) : inText + 1;
      ++inPattern;
    } else if (star != std::string_view::npos) {
      inPattern = star + 1;
      inText = afterStar = afterCharacter(text, afterStar);
    } else {
      return false;
    }
  }
  return pattern.find_first_not_of('*', inPattern) == std::string_view::npos;
}

std::vector<TableName> findTables(const std::vector<TablePattern>& patterns, const Endpoint& endpoint,
                                  Servers& servers, const std::vector<TableName>& others,
                                  const Cancellation& cancellation) {
  const auto form = [&](const std::string& name) {
    return endpoint.kind == Database::SqlServer ? foldCase(name) : name;
  };
  std::map<std::string, std::vector<TableName>> listed;
  const auto tablesOf = [&](const std::string& schema) -> const std::vector<TableName>& {
    if (listed.contains(schema)) return listed.at(schema);
    std::vector<TableName> tables = servers.at(endpoint).listTables(schema, cancellation);
    for (const TableName& other : others) {
      if (form(other.schema) == form(servers.resolve(endpoint, {schema, other.name}, cancellation).schema))
        tables.push_back(other);
    }
    return listed[schema] = std::move(tables);
  };

  std::vector<TableName> found;
  std::set<std::pair<std::string, std::string>> seen;
  const bool spellsSchemas = std::ranges::any_of(
      patterns, [](const TablePattern& pattern) { return pattern.wild || !pattern.table.schema.empty(); });
  const auto add = [&](TableName table) {
    if (table.schema.empty() && spellsSchemas && !tablesOf("").empty()) table.schema = tablesOf("")[0].schema;
    if (seen.emplace(form(table.schema), form(table.name)).second) found.push_back(std::move(table));
  };
  Problems problems;
  for (const auto& [wanted, wild] : patterns) {
    if (!wild) {
      add(wanted);
      continue;
    }
    bool matched = false;
    for (const TableName& table : tablesOf(wanted.schema)) {
      if (!matchesWildcards(form(wanted.name), form(table.name))) continue;
      add(table);
      matched = true;
    }
    if (!matched) {
      problems.add(fmt::format("{} matches no table that this login can see in {}; views are not matched",
                               wanted.describe(), endpoint.describe()));
    }
  }
  problems.throwIfAny();
  return found;
}

}  // namespace waybill::sets
