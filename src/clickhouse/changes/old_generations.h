#pragma once

#include <chrono>
#include <vector>

#include "clickhouse/link.h"

namespace waybill::clickhouse {

/// Drops the generations that a mirror no longer shows. A query that has begun to read one is safe from that,
/// but not one that has found the old view and not yet the table under it.
class OldGenerations {
 public:
  explicit OldGenerations(TableName mirror) : mirror_(std::move(mirror)) {}

  /// They were last shown `age` ago, or earlier. Waits a moment for queries, and else leaves them for later.
  void retire(Link& link, std::vector<TableName> generations, std::chrono::seconds age);
  /// Tries again now and then. Costs nothing if none is left.
  void dropIfDue(Link& link);

 private:
  using Clock = std::chrono::steady_clock;

  bool tryDrop(Link& link);

  TableName mirror_;
  std::vector<TableName> generations_;
  Clock::time_point retiredAt_;
  Clock::time_point deadline_;
  Clock::time_point lastTry_;
};

}  // namespace waybill::clickhouse
