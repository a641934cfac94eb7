#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "mssql/carried_types.h"
#include "mssql/link_pool.h"
#include "ports/lineage.h"
#include "ports/staged_sink.h"

namespace waybill::mssql {

/// Which columns of a target a load fills, and from where.
struct Layout {
  struct Staged {
    std::string name;
    SqlType target;
    bool computed = false;  ///< Staged only to be compared with what the target computes.

    /// In the stages.
    SqlType type() const { return carrierOf(target); }
  };

  /// One of dpone's `__dpone__*` columns that the publication fills.
  struct Lineage {
    std::string name;
    SqlType type;
    LineageValue value;
  };

  TableName table;
  DatabaseInfo database;
  std::vector<Staged> staged;
  std::vector<Lineage> lineage;
  bool suppliesIdentity = false;
  bool windowed = false;
  TargetPlan plan;

  /// `[a], [b]`
  std::string stagedNames() const;
  std::vector<ColumnType> stagedValues() const;
  bool truncates(const CatalogTable& now) const {
    return !windowed && now.truncatable && !database.versionedReads;
  }
};

/// The GRANT statements that the login lacks for a load. Once there are none, the server is not asked again.
std::vector<std::string> grantsToAskFor(LinkPool& pool, Link& link, const TableName& name, bool exists);

/// Matches `requests` with the table, or designs the table if there is none. Adds every problem.
Layout planLayout(LinkPool& pool, Link& link, const TableName& name, const std::optional<CatalogTable>& table,
                  std::span<const ColumnRequest> requests, const TableDesign& design, bool windowed,
                  Problems& problems);

/// Adds what speaks against loading the table, whatever its columns.
void checkTable(const TableName& name, const CatalogTable& table, Problems& problems);

/// Equal for tables whose columns are alike in everything that a load relies on.
std::string shapeOf(const std::vector<CatalogColumn>& columns, const DatabaseInfo& database);

}  // namespace waybill::mssql
