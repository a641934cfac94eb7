#pragma once

#include <string>

#include "mssql/catalog.h"
#include "ports/table_source.h"

namespace waybill::mssql {

/// How one column of a source is described and fetched.
struct ColumnReading {
  SourceColumn described;
  std::string expression;  ///< For the select list.
  ColumnType sent;         ///< What the decoder must expect of that.
  std::string note;        ///< For the plan. Often empty.
};

ColumnReading planReading(const CatalogColumn& column, bool masked, const DatabaseInfo& database);

}  // namespace waybill::mssql
