#pragma once

#include <map>
#include <string>
#include <string_view>

#include "core/table_name.h"

namespace waybill::clickhouse {

/// The only way for a name to enter SQL.
std::string quoteName(std::string_view name);
/// `name` has its database.
std::string quoteTable(const TableName& name);

/// The user's SELECT in parentheses, without the semicolons and comments that may close it.
std::string asSubquery(std::string_view query);

using Settings = std::map<std::string, std::string>;

/// A query whose values travel apart from its text, as `{name:Type}` parameters.
struct Query {
  std::string sql;
  std::map<std::string, std::string> parameters;
  std::string id;     ///< Empty: the server picks one.
  Settings settings;  ///< For this query alone.
};

}  // namespace waybill::clickhouse
