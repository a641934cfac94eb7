#include "mariadb/grants.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/text_list.h"
#include "mariadb/sql.h"

namespace waybill::mariadb {
namespace {

bool take(std::string_view& rest, std::string_view start) {
  if (!rest.starts_with(start)) return false;
  rest.remove_prefix(start.size());
  return true;
}

/// A quoted name. Empty for `*`, and for anything else, which is left in `rest`.
std::string takeName(std::string_view& rest) {
  std::string name;
  if (take(rest, "*") || !take(rest, "`")) return name;
  for (; !rest.empty() && (!take(rest, "`") || rest.starts_with('`')); rest.remove_prefix(1)) name += rest[0];
  return name;
}

/// Takes the list and the ON after it.
std::set<std::string, std::less<>> takePrivileges(std::string_view& rest) {
  std::vector<std::string> list(1);
  while (!rest.empty() && !take(rest, " ON ")) {
    if (take(rest, ", ")) {
      list.emplace_back();
    } else if (rest.starts_with('`')) {
      takeName(rest);
    } else {
      list.back() += rest[0];
      rest.remove_prefix(1);
    }
  }
  return {list.begin(), list.end()};
}

bool isLike(std::string_view text, std::string_view pattern) {
  if (take(pattern, "%")) {
    while (!text.empty() && !isLike(text, pattern)) text.remove_prefix(1);
    return !text.empty() || isLike(text, pattern);
  }
  if (text.empty() || pattern.empty()) return text.empty() && pattern.empty();
  const bool escaped = pattern.size() > 1 && take(pattern, "\\");
  return (text[0] == pattern[0] || (pattern[0] == '_' && !escaped)) &&
         isLike(text.substr(1), pattern.substr(1));
}

}  // namespace

Grants::Grants(const std::vector<std::string>& lines) {
  for (std::string_view rest : lines) {
    if (!take(rest, "GRANT ")) continue;
    Grant grant{takePrivileges(rest), {takeName(rest)}};
    if (!take(rest, ".")) continue;
    grant.on.name = takeName(rest);
    grants_.push_back(std::move(grant));
    if (!take(rest, " TO ")) continue;
    const std::string user = takeName(rest);
    if (take(rest, "@")) user_ = quoteName(user) + "@" + quoteName(takeName(rest));
  }
}

bool Grants::allow(std::string_view privilege, const TableName& table) const {
  return std::ranges::any_of(grants_, [&](const Grant& grant) {
    const TableName& on = grant.on;
    const bool covers = on.name.empty()
                            ? on.schema.empty() || (!table.schema.empty() && isLike(table.schema, on.schema))
                            : on.schema == table.schema && on.name == table.name;
    return covers && (grant.privileges.contains(privilege) || grant.privileges.contains("ALL PRIVILEGES"));
  });
}

std::string Grants::missing(std::initializer_list<std::string_view> privileges,
                            const TableName& table) const {
  std::string list;
  for (const std::string_view privilege : privileges) {
    if (!allow(privilege, table)) appendItem(list, privilege);
  }
  if (list.empty()) return list;
  const std::string database = table.schema.empty() ? "*" : quoteName(table.schema);
  return fmt::format("GRANT {} ON {} TO {}", list, table.name.empty() ? database + ".*" : quoteTable(table),
                     user_);
}

}  // namespace waybill::mariadb
