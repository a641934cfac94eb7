#pragma once

#include <span>
#include <string>

#include "clickhouse/table_state.h"

namespace waybill::clickhouse {

/// A table that is filled out of sight, and then takes another's place. It knows nothing of runs or locks.
class Shadow {
 public:
  /// Takes an empty table, and has the server fsync whatever is written to it until `seal`.
  Shadow(Link& link, TableState created);

  const TableState& state() const { return state_; }

  /// Shares the parts of these partitions, by id, of a table that is built alike, without copying them.
  void link(const TableName& from, std::span<const std::string> partitions);
  /// Whether `linkUnpartitioned` can take the parts of `table`, which has then checked the same constraints.
  bool isBuiltLike(const TableState& table) const;
  void linkUnpartitioned(std::span<const TableName> from);
  /// Rewrites only the parts that have such rows, and leaves every other stored value as it is. But the
  /// server schedules a task for every part of the table. Gives the number of rows removed.
  uint64_t remove(const std::string& condition);
  /// Gives the table its own settings back.
  void seal();

  // After a Transient error either may have happened, and an exchange must never be sent again.

  void exchangeWith(const TableName& target);
  void renameTo(const TableName& target);

 private:
  void alter(const std::string& commands, Settings settings = {});
  void attach(std::span<const std::string> commands);
  void awaitMutation();

  Link& link_;
  const TableState state_;
  std::string toRestore_;
  std::string toReset_;
};

}  // namespace waybill::clickhouse
