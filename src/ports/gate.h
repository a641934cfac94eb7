#pragma once

#include <chrono>
#include <cstdint>
#include <string>
#include <vector>

#include "core/text_row.h"

namespace waybill {

enum class GateType {
  MinRows,                  ///< At least `threshold` rows.
  RowCountReconciliation,   ///< The source's own count and the staged count agree within the tolerance.
  TypedHashReconciliation,  ///< The digests of the source and the stages agree, even under `verify: count`.
  NotNull,                  ///< At most `threshold` staged rows have a NULL in any of `columns`.
  Unique,                   ///< At most `threshold` values of the key `columns` are staged more than once.
  AcceptedValues,  ///< At most `threshold` staged rows have a non-NULL `columns[0]` outside `values`.
  Freshness,       ///< The latest staged `columns[0]` is at most `maxAge` old.
  CustomSql,       ///< `sql` finds at most `threshold` faults in the table as it would be published.
};

/// A quality check that runs before anyone can see a load. Columns go by their target names.
struct Gate {
  std::string id;
  GateType type = GateType::MinRows;
  bool blocking = true;   ///< Severity `error`; false for `warning`.
  bool onSource = false;  ///< MinRows counts the source's rows instead of the staged ones.
  uint64_t threshold = 0;
  double tolerance = 0;
  bool toleranceIsPercent = false;
  std::vector<std::string> columns;
  std::vector<std::string> values;
  std::chrono::milliseconds maxAge{0};
  std::string sql;
};

/// The count in the answer to a CustomSql gate. Throws unless that is one row with one whole number.
uint64_t faultsIn(const std::vector<TextRow>& answer);

}  // namespace waybill
