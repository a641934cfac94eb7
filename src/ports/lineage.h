#pragma once

// dpone's `__dpone__*` columns, which a publication fills. See docs/guides/moving-from-dpone.md.

#include <optional>
#include <string>

#include "ports/staged_sink.h"

namespace waybill {

enum class LineageValue { PublicationTime, RunStart, RunUlid };

/// Such a column of a target, which the source does not supply.
struct LineageColumn {
  std::string name;
  std::optional<ColumnType> type;  ///< Unset if it cannot be loaded.
  bool hasDefault = false;
};

bool isLineageName(std::string_view name);

/// What the column gets, if anything. Adds a note to `plan`, or else a problem.
std::optional<LineageValue> planLineage(const TableName& table, const LineageColumn& column, TargetPlan& plan,
                                        Problems& problems);

/// 48 bits of the start's milliseconds and the first 80 of the key, in Crockford's base 32.
std::string ulidOf(const RunRecord& run);

}  // namespace waybill
