#pragma once

#include <map>
#include <mutex>
#include <optional>
#include <string>

#include "load/owned_run.h"
#include "sets/set_record.h"

namespace waybill::sets {

/// A set's own run in the journal of one target. It stays open until every table is loaded, and gives the
/// loads run ids made from its key, so that their receipts tell a rerun what is done. Thread-safe.
class SetRun {
 public:
  /// Takes over the unfinished run of the same command, or else adds one. Throws if it is running.
  /// The arguments must outlive it.
  SetRun(const LoadSet& set, const Members& members, size_t target, Server& server,
         const Cancellation& cancellation);

  /// When the run that this one continues had started.
  const std::optional<Instant>& resumedFrom() const { return resumedFrom_; }
  std::string runIdOf(const Member& member);
  /// Whether the member's run id stands for other rows than it would get now, until it is restarted.
  bool isOutdated(const Member& member);
  /// Gives the member a run id that has no receipts.
  void restart(const Member& member);

  /// Leaves the run for the same command to resume.
  void suspend(const std::string& error);
  /// After this, the same command loads afresh. An empty `error` says that all went well.
  void close(const std::string& error);

 private:
  bool tryResume(const RunRecord& seen);
  void begin(const LoadSet& set);
  void forgetIfAbandoned(const RunRecord& seen);
  void discard(const RunRecord& seen, const std::string& reason);
  std::string keyOf(const TableName& table) const;
  SetRecord::Table& entryOf(const Member& member);
  /// Brings the record up to date with the members. `expired`: those that do not last start again.
  void enlist(bool expired);

  const Members& members_;
  const size_t target_;
  const std::string commandHash_;
  SetJournal journal_;
  std::optional<RunRecord> claimed_;
  std::optional<Instant> resumedFrom_;
  std::optional<OwnedRun> run_;

  std::mutex mutex_;
  SetRecord record_;
  std::map<std::string, size_t> positions_;  ///< In `record_.tables`.
};

}  // namespace waybill::sets
