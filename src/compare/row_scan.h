#pragma once

#include <functional>

#include "compare/compare_plan.h"

namespace waybill {

/// A row of either table, valid during one call.
struct ScannedRow {
  std::string_view cells;  ///< In canonical form, `kCellBytes` each. Only with Detail::Cells.
  UInt128 hash = 0;
  uint64_t keyHash = 0;  ///< 0 without a key.
  const Batch& batch;    ///< As it was read.
  size_t index = 0;

  std::string_view cell(size_t column) const { return cells.substr(column * kCellBytes, kCellBytes); }
};

enum class Detail { Hashes, Cells };

using RowVisitor = std::function<void(const ScannedRow&)>;

Digest scanOne(const ComparePlan& plan, Side side, TableSource& table, Detail detail, const RowVisitor& visit,
               const Cancellation& cancellation);

/// Reads both tables at the same time, and calls each one's visitor on a thread of its own.
BothSides<Digest> scanBoth(const ComparePlan& plan, BothSides<TableSource*> tables, Detail detail,
                           const BothSides<RowVisitor>& visitors, const Cancellation& cancellation);

}  // namespace waybill
