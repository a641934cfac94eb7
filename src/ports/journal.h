#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <vector>

#include "core/cancellation.h"
#include "ports/run_record.h"

namespace waybill {

/// The runs and receipts of one target table, kept on the target's server. One thread at a time.
///
/// After a lost connection the next call connects again. `update`, `heartbeat` and `dropStages` may be
/// repeated: doing one twice has the effect, and gives the answer, of doing it once.
class Journal {
 public:
  virtual ~Journal() = default;

  virtual bool exists() = 0;
  virtual void create() = 0;

  /// Keeps others from claiming runs of this table until `unlockClaims` or the end of the connection.
  virtual void lockClaims() = 0;
  virtual void unlockClaims() = 0;

  /// Those that are not closed, and then the latest `closedRuns` others; each newest first.
  virtual std::vector<RunRecord> runs(size_t closedRuns) = 0;
  /// Whether the process that owns `run` is still connected. One just killed gets `grace` to vanish.
  virtual bool ownerIsConnected(const RunRecord& run, std::chrono::milliseconds grace) = 0;

  /// Adds `run`, shows this connection as its owner, and gives it back with its times.
  virtual RunRecord add(const RunRecord& run) = 0;
  /// Raises the fence and shows this connection as the owner. Waits for a publication that is
  /// committing, so the state given back is final. Nothing if someone else came first.
  virtual std::optional<RunRecord> takeOver(const RunRecord& run, const std::string& owner,
                                            std::chrono::milliseconds lease) = 0;

  // These two return false, and change nothing, unless `run.fence` is still the run's fence.

  /// Stores the state, retries, error and closed flag, and `evidence` if given, if the stored state is
  /// `from`.
  virtual bool update(const RunRecord& run, RunState from, const std::optional<std::string>& evidence) = 0;
  /// Renews the lease and stores the retries. Waits for a publication that is committing.
  virtual bool heartbeat(const RunRecord& run) = 0;

  /// For a run of our own, this also ends any publication of it that is not yet committed.
  virtual std::optional<RunRecord> find(const std::string& runKey) = 0;
  /// What `update` last stored. Nothing if there is none, or if the run has been pruned.
  virtual std::optional<std::string> evidence(const std::string& runKey) = 0;
  virtual std::optional<Receipt> receiptOfRun(const std::string& runKey) = 0;
  virtual std::optional<Receipt> receiptOfRunId(const std::string& runId) = 0;

  /// For a published run, before its stages are dropped; may be repeated. Where a publication cannot lock
  /// other writers out, waits for their writes in flight. If it displaced any, says where those rows are
  /// kept, which `dropStages` then leaves alone.
  virtual std::optional<std::string> findDisplacedRows(const std::string& /*runKey*/) { return std::nullopt; }
  virtual void dropStages(const std::string& runKey) = 0;
  /// Forgets closed runs that started more than `age` ago. Receipts stay.
  virtual void prune(std::chrono::hours age) = 0;

  /// For later calls. `cancellation` must outlive them.
  virtual void setCancellation(const Cancellation& cancellation) = 0;
};

}  // namespace waybill
