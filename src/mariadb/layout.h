#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "mariadb/catalog.h"
#include "mariadb/target_column.h"
#include "mariadb/target_server.h"
#include "ports/lineage.h"
#include "ports/staged_sink.h"

namespace waybill::mariadb {

/// Which columns of a target a load fills.
struct Layout {
  TableName table;
  const TargetSettings* server = nullptr;
  std::vector<LoadedColumn> columns;
  std::vector<std::pair<std::string, LineageValue>> lineage;  ///< Filled by the publication.
  std::vector<std::pair<std::string, std::string>> computed;  ///< Likewise, by SQL over `columns`.
  std::string collation;                                      ///< Of the text columns that declare none.
  std::string definition;            ///< What follows the name in CREATE TABLE. Empty if the table exists.
  std::vector<std::string> indexes;  ///< Those of `definition`.
  bool isGeneration = false;         ///< Of a mirror: no reader sees it yet.
  bool partitionsNewTable = false;
  bool columnStore = false;
  TargetPlan plan;

  /// The options of a table that holds `columns`.
  std::string tableOptions(bool forColumnStore) const;
  /// Where the run builds a target that does not exist.
  TableName newTable(const std::string& runKey) const;
};

/// Matches `requests` with the table, or designs the table if there is none. Adds every problem.
Layout planLayout(Connection& connection, const TargetSettings& server, const TableName& name,
                  const std::optional<CatalogTable>& table, std::span<const ColumnRequest> requests,
                  const TableDesign& design, Problems& problems);

/// Adds what speaks against loading the table, whatever its columns.
void checkTable(Connection& connection, const TargetSettings& server, const CatalogTable& table,
                Problems& problems);

/// Equal for tables whose columns are alike in everything that a load relies on.
std::string shapeOf(const std::vector<CatalogColumn>& columns, bool columnStore);

}  // namespace waybill::mariadb
