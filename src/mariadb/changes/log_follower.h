#pragma once

#include <chrono>
#include <memory>
#include <optional>
#include <set>
#include <span>
#include <vector>

#include "mariadb/changes/prepared_transactions.h"
#include "mariadb/changes/statement_pass.h"

namespace waybill::mariadb {

/// Reads batches for cursors, over one connection that it keeps between them.
class LogFollower {
 public:
  /// The arguments must outlive it.
  LogFollower(const ServerLog& log, Interpreter& interpreter, bool spells);

  /// As in ChangeSource.
  BatchEnd read(std::span<const Cursor> cursors, const BatchLimits& limits, ChangeListener& listener);
  void spell(UInt128 version, EventPlace& place) const { router_->spell(version, place); }

 private:
  using Clock = std::chrono::steady_clock;
  using Step = binlog::TransactionReader::Step;

  /// The batch that is being read.
  struct OpenBatch {
    ChangeListener& listener;
    size_t maxHeldBytes = 0;
    uint64_t changes = 0;
    uint32_t timestamp = 0;  ///< Of its last transaction.
    bool hasReconnected = false;
    /// Where it ends if that is before the reader, since the next transaction cannot be given.
    std::optional<binlog::LogPoint> stopsAt;
    std::vector<Verdict::Change> changedTables;
  };

  void adopt(std::span<const Cursor> cursors, const BatchLimits& limits);
  void seek(const ServerLog::End& end);
  void reachCursors();
  bool readUntil(binlog::Place goal, const BatchLimits& limits, OpenBatch& batch);
  Step step(OpenBatch& batch);
  void take(const binlog::Transaction& transaction, OpenBatch& batch);
  void give(const binlog::Transaction& content, const binlog::Transaction& commit, OpenBatch& batch);
  bool hasRowsToGive(const binlog::Transaction& transaction) const;
  BatchEnd finish(OpenBatch& batch);

  const ServerLog& log_;
  Interpreter& interpreter_;
  const bool spells_;
  std::vector<ReadTable> tables_;
  std::optional<RowRouter> router_;
  std::optional<StatementPass> statements_;
  std::optional<binlog::TransactionReader> reader_;
  PreparedTransactions prepared_;
  binlog::Place nextCursor_;  ///< The first that has not been reached.
  std::optional<binlog::Place> catchUpGoal_;
  std::optional<Clock::time_point> settingsCheckedAt_;
  std::set<std::string> replacedTogether_;
};

}  // namespace waybill::mariadb
