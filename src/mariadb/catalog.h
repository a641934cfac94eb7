#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/table_name.h"
#include "mariadb/connection.h"
#include "mariadb/data_type.h"
#include "ports/server.h"

namespace waybill::mariadb {

struct CatalogColumn {
  std::string name;
  std::string declaredType;          ///< In full, with the character set and collation of text.
  std::optional<DataType> dataType;  ///< Unset for a type that we do not know.
  std::optional<ColumnType> values;  ///< Set with `dataType`. Says whether the column takes NULL.
  std::string collation;
  bool nullable = false;
  bool hasDefault = false;  ///< One that is not NULL.
  bool autoIncrement = false;
  bool generated = false;  ///< Computed by the server, as the row start and end of system versioning are.
  bool invisible = false;

  /// Sets `dataType` and `values` from `declaredType` and `nullable`.
  void interpret(int serverVersion);
  bool operator==(const CatalogColumn&) const = default;
};

struct CatalogTable {
  TableName name;      ///< With its database, as the server spells both.
  std::string engine;  ///< Such as `InnoDB`. Empty for a view.
  std::string comment;
  bool isView = false;
  bool isSequence = false;
  bool systemVersioned = false;
  bool partitioned = false;
  uint64_t estimatedRows = 0;
  uint64_t estimatedBytes = 0;          ///< With its indexes.
  std::vector<CatalogColumn> columns;   ///< Those on which the user has some privilege.
  std::vector<std::string> primaryKey;  ///< Without the row end that system versioning adds.
};

/// Nothing if there is no such table or view, or the user may not see it. Without a schema it is one of the
/// connection's database, and ErrorKind::Usage if there is none.
std::optional<CatalogTable> findTable(Connection& connection, const TableName& name);

/// Only the columns of `findTable`. `name` has its database.
std::vector<CatalogColumn> readColumns(Connection& connection, const TableName& name);

/// As Server::listTables.
std::vector<TableName> listTables(Connection& connection, const std::string& schema);
/// As Server::listForeignKeys.
std::vector<ForeignKey> listForeignKeys(Connection& connection, const std::string& schema);

}  // namespace waybill::mariadb
