#pragma once

#include <string>
#include <string_view>

#include "core/column_type.h"
#include "core/table_name.h"
#include "core/time_grid.h"

namespace waybill::mariadb {

/// The only way for a name to enter SQL.
std::string quoteName(std::string_view name);
/// Without a schema, the table is one of the connection's database.
std::string quoteTable(const TableName& table);

/// A string literal, for the few places that take no parameter, such as a COMMENT.
std::string quoteText(std::string_view text);

/// A user's SELECT as it can follow FROM. It may end in semicolons and comments.
std::string asDerivedTable(std::string_view query);

/// The condition that a DATE, DATETIME or TIMESTAMP column, whose values are of `type`, lies in `window`.
std::string windowCondition(std::string_view column, const ColumnType& type, const TickRange& window);

}  // namespace waybill::mariadb
