#pragma once

#include <functional>
#include <map>

#include "clickhouse/layout.h"

namespace waybill::clickhouse {

/// Gives the staged columns of `rows`, which is what follows FROM, and returns their number. `what` names
/// them for the user.
uint64_t readStagedColumns(Link& link, const Layout& layout, const std::string& rows, std::string_view what,
                           const std::function<void(const Batch&)>& onBatch);

/// The stage tables of one run, through one connection. The arguments must outlive it.
class Stages {
 public:
  Stages(Link& link, const Layout& layout, const RunRecord& run) : link_(link), layout_(layout), run_(run) {}

  void create(uint32_t stage);
  void drop(uint32_t stage);
  /// A chunk is one block and becomes one part. Its token is its position in the stage, so the server keeps
  /// only one of two attempts, even if the first was still on its way when the second began.
  uint64_t append(uint32_t stage, std::string_view chunk);
  uint64_t countRows(uint32_t stage);
  uint64_t readBack(uint32_t stage, const std::function<void(const Batch&)>& onBatch);

 private:
  /// Throws for JSON text that a nested column would not hold as it is.
  void checkJson(uint32_t stage);

  Link& link_;
  const Layout& layout_;
  const RunRecord& run_;
  std::map<uint32_t, uint64_t> knownRows_;
};

}  // namespace waybill::clickhouse
