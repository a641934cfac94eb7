#pragma once

#include <map>
#include <mutex>

#include "replicate/replicate_job.h"

namespace waybill::replicate {

enum class StreamState { Starting, Snapshotting, Streaming, CaughtUp, Reconnecting, Dropped, Failed };

/// What this process has done for one table. Rows are counted once they are committed.
struct TableProgress {
  TableName source;
  TableName target;
  std::string streamId;  ///< Of a log.
  std::vector<std::string> key;
  StreamState state = StreamState::Starting;
  std::optional<std::string> startOffset;  ///< What was stored before this process came.
  std::optional<std::string> offset;
  uint64_t snapshots = 0;
  uint64_t snapshotRows = 0;
  uint64_t inserts = 0;
  uint64_t updates = 0;
  uint64_t deletes = 0;
  uint64_t statements = 0;
  uint64_t skipped = 0;  ///< Changes that another tool had logged.
  uint64_t batches = 0;
  uint64_t errors = 0;  ///< Those that were retried too.
  std::optional<std::chrono::milliseconds> lag;
  std::chrono::steady_clock::time_point lagSeenAt;
  std::optional<Error> failure;  ///< What stopped it for good.
};

/// How a replication speaks to its caller. Thread-safe.
class Monitor {
 public:
  enum class Event { Snapshot, Batch, SchemaChange, Warning, Retry, Failure };
  /// Called from any thread, one call at a time, after the progress has been updated.
  using Listener = std::function<void(Event, const TableProgress&, const std::string& message)>;

  explicit Monitor(Listener listener) : listener_(std::move(listener)) {}

  /// In order of name.
  std::vector<TableProgress> tables() const;

  // For the job.

  void update(const TableName& source, const std::function<void(TableProgress&)>& change);
  void tell(const TableName& source, Event event, const std::string& message);
  bool hasFailed(const TableName& source) const;

 private:
  const Listener listener_;
  std::mutex listenerMutex_;
  mutable std::mutex mutex_;
  std::map<std::pair<std::string, std::string>, TableProgress> tables_;
};

/// Catches up and returns, or under `follow` goes on until it is cancelled or every table has failed.
/// A table's failure is in the monitor. What stops all of them at the start, and cancellation, are thrown.
void run(const ReplicateJob& job, Server& source, Server& target, Monitor& monitor,
         const Cancellation& cancellation);

/// What `plan` and `status` show about one table.
struct StreamStatus {
  TableName source;
  TableName target;
  std::optional<std::string> offset;  ///< Unset: the next run starts with a snapshot.
  std::optional<std::string> owner;   ///< The process that is following it now.
  StreamHealth health;
  Problems problems;
  /// For a table that has yet to be created: each column's name and type on both sides.
  std::vector<std::array<std::string, 4>> columns;
  std::string createStatement;
  std::vector<std::string> notes;
};

/// Writes nothing.
std::vector<StreamStatus> inspect(const ReplicateJob& job, Server& source, Server& target,
                                  const Cancellation& cancellation);

}  // namespace waybill::replicate
