#pragma once

#include <optional>
#include <string>
#include <vector>

#include "mssql/catalog.h"
#include "mssql/query_text.h"
#include "ports/server.h"

namespace waybill::mssql {

/// A table, view or query, as far as reading it depends on the catalog.
struct SourceEntry {
  enum class Kind { Table, MemoryOptimizedTable, View, Query };

  Kind kind = Kind::Query;
  int32_t id = 0;
  Relation relation;
  std::vector<CatalogColumn> columns;
  TableDesign design;
  bool maySelect = true;
  std::string leadingColumn;  ///< Of the index through which a range of rows is cheap to read.
  std::string definition;     ///< Of a view, if this login may see it, or of a query.

  bool isTable() const { return kind == Kind::Table || kind == Kind::MemoryOptimizedTable; }
};

/// Nothing if there is no such table or view, or none that this login may see.
std::optional<SourceEntry> describeTable(Link& link, const TableName& name, const DatabaseInfo& database);
SourceEntry describeQuery(Link& link, const std::string& query, const DatabaseInfo& database);

/// As Server::listTables. `schema` is not empty.
std::vector<TableName> listTables(Link& link, const std::string& schema);
std::vector<ForeignKey> listForeignKeys(Link& link, const std::string& schema);

}  // namespace waybill::mssql
