#pragma once

#include <functional>
#include <string>

#include "mariadb/layout.h"
#include "mariadb/link.h"

namespace waybill::mariadb {

/// The stage tables of one run, through one connection. The arguments must outlive it.
///
/// A stage is an InnoDB table with the target's types and collations, and without its keys or defaults.
class Stages {
 public:
  Stages(Link& link, const Layout& layout, const RunRecord& run) : link_(link), layout_(layout), run_(run) {}

  bool create(uint32_t stage);
  uint64_t append(uint32_t stage, std::string_view rows);
  uint64_t countRows(uint32_t stage);
  uint64_t readBack(uint32_t stage, const std::function<void(const Batch&)>& onBatch);

 private:
  Link& link_;
  const Layout& layout_;
  const RunRecord& run_;
};

/// Makes an empty table for the target that does not exist yet. False unless the run is in `state`, and has
/// its fence.
bool createNewTable(Link& link, const Layout& layout, const RunRecord& run, RunState state);

/// Reads the loaded columns. `from` is a quoted table, and may go on with a condition.
uint64_t readLoadedColumns(Link& link, std::span<const LoadedColumn> columns, const std::string& from,
                           const std::function<void(const Batch&)>& onBatch);

}  // namespace waybill::mariadb
