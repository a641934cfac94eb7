#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "clickhouse/catalog.h"
#include "clickhouse/data_type.h"
#include "clickhouse/table_state.h"
#include "ports/lineage.h"
#include "ports/staged_sink.h"

namespace waybill::clickhouse {

/// The table settings under which an acknowledged INSERT survives a power cut.
inline constexpr std::string_view kDurableSettings =
    "fsync_after_insert = 1, fsync_part_directory = 1, min_rows_to_fsync_after_merge = 1";

/// `waybill.stage_<run key>_<number>`
TableName stageTable(const std::string& runKey, uint32_t stage);
/// What comes before the number.
std::string stagePrefix(const std::string& runKey);

/// A subquery of the rows of all these stages, at least one.
std::string unionOf(std::span<const TableName> stages);

/// Which columns of a target a load fills, and how its stages are built.
struct Layout {
  struct Staged {
    std::string name;
    std::string declaredType;
    DataType type;

    /// A nested column is staged as its JSON text.
    std::string stageType() const;
  };

  TableName table;                  ///< With its database.
  std::optional<TableState> found;  ///< As admitted. Unset if the table is to be created.
  std::vector<Staged> staged;       ///< One for each request.
  std::vector<std::pair<std::string, LineageValue>> lineage;  ///< The columns that the publication fills.
  bool windowed = false;
  /// The stages are built like the target, which then is a MergeTree with no partition key and no TTL. So
  /// `ATTACH PARTITION tuple() FROM` can link their parts. Otherwise they hold only the staged columns.
  bool linksStages = false;
  std::string definition;  ///< Of a table to be created: what follows its name.
  TargetPlan plan;

  /// Creates an empty table that is like the target in everything.
  std::string createStatement(const TableName& name) const;
  /// "`a`, `b`"
  std::string stagedNames() const;
  /// True for the rows in the window.
  std::string conditionFor(const TargetWindow& window) const;
  /// Creates a stage, unless it exists.
  std::string createStageStatement(const TableName& name) const;
  /// Copies the rows of these stages, at least one, into a table that is like the target.
  Query insertStatement(const TableName& into, std::span<const TableName> stages, const RunRecord& run) const;
};

/// A column of a table that exists.
struct CatalogColumn {
  std::string name;
  std::string declaredType;
  std::string defaultKind;  ///< Empty, DEFAULT, MATERIALIZED, ALIAS or EPHEMERAL.
  std::string defaultExpression;

  bool isComputed() const { return defaultKind == "MATERIALIZED" || defaultKind == "ALIAS"; }
};

std::vector<CatalogColumn> readColumns(Link& link, const TableName& name);
/// Equal for tables whose columns are alike in everything that a load relies on.
std::string shapeOf(const std::vector<CatalogColumn>& columns);
/// What TargetPlan::shape would be for that table now.
std::string readShape(Link& link, const TableName& name);

}  // namespace waybill::clickhouse
