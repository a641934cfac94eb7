#pragma once

#include "compare/compare.h"
#include "core/conversion.h"

namespace waybill {

struct ComparedColumn {
  ColumnType type;
  /// Set where a load would change the values, which are then compared as `convertedType`.
  std::optional<Conversion> conversion;
  ColumnType convertedType;
};

/// How to read one table so that equal rows have equal cells on both sides.
struct SidePlan {
  ReadRequest request;
  std::vector<ComparedColumn> columns;
  bool needsRereading = false;
};

struct ComparePlan {
  BothSides<SidePlan> sides;
  std::vector<size_t> key;  ///< Positions among the compared columns. It need not be unique.
};

/// Pairs the columns, and fills in what `comparison` says about them. Throws every problem at once.
ComparePlan planComparison(const CompareJob& job, BothSides<TableSource*> tables, Comparison& comparison);

}  // namespace waybill
