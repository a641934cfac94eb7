#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "core/table_name.h"
#include "core/text_list.h"
#include "ports/journal_row.h"

namespace waybill::mssql {

/// The only way for a name to enter SQL.
std::string quoteName(std::string_view name);
std::string quoteTable(const TableName& table);

/// The quoted name of one stage of a run.
std::string stageTable(const std::string& runKey, uint32_t stage);
/// A LIKE pattern for the unquoted names of all stages of a run.
std::string stagePattern(const std::string& runKey);

/// The name of an application lock that is about `table`, however its name is capitalised.
std::string tableLockName(std::string_view purpose, const TableName& table);

}  // namespace waybill::mssql
