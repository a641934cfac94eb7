#pragma once

#include <string>
#include <vector>

#include "mssql/refresh/day_sql.h"
#include "ports/refresh_store.h"

namespace waybill::mssql {

/// Makes the model's table. Its key starts with the event time, so that a day is one range.
std::string tableCreation(const ModelDefinition& model);

/// The table's columns, in the contract's order. Throws Blocked unless they are the contract's.
std::vector<ModelColumn> matchTable(const ModelDefinition& model, const std::vector<CatalogColumn>& table,
                                    Dialect dialect);

/// Fills in what the model produces. Throws Blocked unless its columns have the contract's names.
void matchResult(const ModelDefinition& model, const std::vector<CatalogColumn>& result,
                 std::vector<ModelColumn>& columns);

}  // namespace waybill::mssql
