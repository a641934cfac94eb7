#pragma once

#include <memory>
#include <vector>

#include "replicate/followed_table.h"

namespace waybill::replicate {

/// One reader and its tables. One thread at a time. After any exception, destroy it.
class Stream : private ChangeListener {
 public:
  /// Claims the tables and takes the snapshots that they need. One that fails for good is left out, and
  /// its failure is in the monitor. `context` must outlive the stream. Where `tables` has a position, that is
  /// as `FollowedTable::open` takes it.
  Stream(const StreamContext& context, const std::vector<Cursor>& tables);

  bool isEmpty() const { return tables_.empty(); }
  /// What its successor is to be made with. Also after an exception.
  std::vector<Cursor> legacy() const;
  /// Applies one batch, and the events that follow it. True if that caught up.
  bool step();

 private:
  void onChanges(size_t cursor, const Changes& changes) override;
  void onStatement(const Statement& statement) override;

  void commit(const BatchEnd& end);
  void handle(const TableEvent& event);
  void takeSnapshots();
  /// Tables created between the command's listing and its snapshots are in neither that list nor the log.
  void addLatecomers();
  std::vector<TableName> names() const;
  /// Leaves the table out if `work` fails for good.
  void attempt(const TableName& name, const std::function<void()>& work);
  FollowedTable* find(const TableName& name) const;
  FollowedTable& add(const TableName& name);

  const StreamContext& context_;
  const std::unique_ptr<ChangeSource> changes_;
  std::vector<std::unique_ptr<FollowedTable>> tables_;

  // Of the batch that is under way.
  std::vector<ChangeSink*> sinks_;
  uint64_t buffered_ = 0;
  std::unique_ptr<Replayer> replayer_;
  std::vector<TableEvent> events_;
};

/// Whether trying again later can help.
bool isPassing(const Error& error);

/// Records what stopped the table for good.
void reportFailure(Monitor& monitor, const TableName& table, const Error& error);

}  // namespace waybill::replicate
