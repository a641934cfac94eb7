#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "core/table_name.h"

namespace waybill::clickhouse {

/// The only way for a name to enter SQL.
std::string quoteName(std::string_view name);
/// For types and patterns, where a parameter would not do. The user's values travel as parameters.
std::string quoteText(std::string_view text);
/// `name` has its database.
std::string quoteTable(const TableName& name);

/// The user's SELECT in parentheses, without the semicolons and comments that may close it.
std::string asSubquery(std::string_view query);

/// The items of a list in SQL, split at the commas that are in no brackets or quotes.
std::vector<std::string_view> splitList(std::string_view sql);
/// The length of the string, quoted name or heredoc that `sql` starts with, or else 1.
size_t quotedLength(std::string_view sql);
/// The length of the comment that `sql` starts with. 0 if there is none, or if it is never closed.
size_t commentLength(std::string_view sql);
/// As a TabSeparated field, which is also how the server reads a parameter.
std::string escapeField(std::string_view value);
/// Undoes the backslashes of a string, a quoted name or a TabSeparated field.
std::string unescape(std::string_view text);

using Settings = std::map<std::string, std::string>;

/// A query whose values travel apart from its text, as `{name:Type}` parameters.
struct Query {
  std::string sql;
  std::map<std::string, std::string> parameters;
  std::string id;     ///< Empty: the server picks one.
  Settings settings;  ///< For this query alone.
};

}  // namespace waybill::clickhouse
