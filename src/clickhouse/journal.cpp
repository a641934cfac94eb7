#include "clickhouse/journal.h"

#include <fmt/core.h>

#include <map>
#include <set>

#include "clickhouse/alongside.h"
#include "clickhouse/other_writers.h"
#include "clickhouse/server_lock.h"
#include "ports/presence.h"

namespace waybill::clickhouse {
namespace {

using std::chrono::milliseconds;

/// So that a paused process holds up the others no longer.
constexpr std::chrono::seconds kLongestClaim{10};
/// A heartbeat takes it again. The limit is for a connection that a proxy never closes.
constexpr std::chrono::hours kLongestPresence{24};

/// Each row costs a dozen fsyncs. So a state that is left at once, for one that is recovered in the same way,
/// is stored as that one.
RunState stateToStore(const RunRecord& run) {
  if (run.state == RunState::Planned) return RunState::Staging;
  return run.state == RunState::Verified && run.error.empty() ? RunState::Publishing : run.state;
}

class ClickHouseJournal : public Journal {
 public:
  ClickHouseJournal(ClientPool& pool, SinkOptions options, const Cancellation& cancellation, Hints hints)
      : options_(std::move(options)),
        hints_(std::move(hints)),
        link_(pool, cancellation),
        tables_(link_, options_.table),
        attempts_(link_, options_.table) {}

  bool exists() override {
    if (!hints_.server->hasJournal() && tables_.exist()) hints_.server->noteJournal();
    return hints_.server->hasJournal();
  }

  void create() override {
    if (!exists()) tables_.create();
    hints_.server->noteJournal();
  }

  void lockClaims() override {
    claim_.reset();
    auto lock = ServerLock::acquire(link_, "waybill:claim:" + hashOf(options_.table), options_.lockTimeout,
                                    kLongestClaim);
    if (!lock) {
      throw Error(ErrorKind::LockTimeout,
                  fmt::format("another run of {} has been starting for longer than `lock_timeout`",
                              options_.table.describe()));
    }
    claim_ = Claim{std::move(lock)};
  }

  void unlockClaims() override { claim_.reset(); }

  std::vector<RunRecord> runs(size_t closedRuns) override {
    std::vector<RunRecord> runs = claim_ ? lookUnderClaim(*claim_) : tables_.openRuns();
    for (RunRecord& run : runs) {
      if (run.hasCompleteStages()) applyReceipt(run);
    }
    if (closedRuns == 0) return runs;
    const std::vector<RunRecord> closed = tables_.closedRuns(closedRuns);
    runs.insert(runs.end(), closed.begin(), closed.end());
    return runs;
  }

  bool ownerIsConnected(const RunRecord& run, milliseconds grace) override {
    return ServerLock::isHeld(link_, presenceLock(run), grace);
  }

  RunRecord add(const RunRecord& run) override {
    // Only a holder of the claim lock acts on an owner's absence.
    auto presence = alongside(link_, [&](Link& other) { return showPresence(other, run, Presence::kWait); });
    Owned& owned = owned_[run.key] = {run};
    owned.run.state = stateToStore(run);
    append(owned);
    owned.presence = presence.get();
    // The claim lock may have been lost. Of two runs that add themselves and then look, one sees the other.
    std::optional<RunRecord> rival;
    const JournalTables::Changes changes = tables_.changesSince(claim_ ? claim_->lastClosing : Instant{});
    for (const RunRecord& other : changes.runs) {
      if (other.key == run.key) {
        owned.run = other;
        oldestAge_ = std::chrono::seconds(other.readAt.seconds() - changes.firstStart.seconds());
      } else if (claim_ && !claim_->seen.contains(other.key) && other.state != RunState::Failed &&
                 (other.scope.overlaps(run.scope) || other.runId == run.runId)) {
        rival = other;
      }
    }
    if (rival) yieldTo(*rival, owned);
    RunRecord added = owned.run;
    added.state = run.state;
    return added;
  }

  std::optional<RunRecord> takeOver(const RunRecord& seen, const std::string& owner,
                                    milliseconds lease) override {
    std::optional<RunRecord> run = tables_.find(seen.key);
    if (!run || run->fence != seen.fence || run->closed) return std::nullopt;
    ++run->fence;
    run->owner = owner;
    run->lease = lease;
    std::unique_ptr<ServerLock> presence = showPresence(link_, *run, Presence::kWait);
    if (!presence) return std::nullopt;
    append(owned_[run->key] = {*run, std::move(presence)});
    // Whatever state was read: the old owner may have gone on until the fence rose.
    run = find(seen.key);
    return run && owns(*run) ? run : std::nullopt;
  }

  /// Nobody else writes under our fence, so there is no stored state to compare.
  bool update(const RunRecord& run, RunState from, const std::optional<std::string>& evidence) override {
    if (!owns(run)) return false;
    Owned& owned = owned_.at(run.key);
    if (!evidence && from == RunState::Planned && run.state == RunState::Staging) return true;
    owned.run.state = stateToStore(run);
    owned.run.retries = run.retries;
    owned.run.error = run.error;
    owned.run.closed = run.closed;
    if (evidence) owned.unwrittenEvidence = evidence;
    // The receipt has made the run published, which is recovered in the same way, and its end follows.
    if (run.state == RunState::EvidenceComplete) return true;
    if (owned.run.state == RunState::Publishing) {
      if (owned.unwrittenEvidence || owned.writtenState != RunState::Publishing) append(owned);
      // The owner goes on to a look at its fence, and changes nothing before that.
      return true;
    }
    if (!run.closed) {
      append(owned);
      return tables_.holdsFence(run);
    }
    // Nothing follows that the fence would have to guard, so the look need not wait for the write.
    auto holdsFence = tables_.askForFence(run);
    append(owned);
    owned.presence.reset();
    return holdsFence.get();
  }

  bool heartbeat(const RunRecord& run) override {
    if (!owns(run)) return false;
    Owned& owned = owned_.at(run.key);
    owned.run.retries = run.retries;
    append(owned);
    if (!tables_.holdsFence(run)) return false;
    if (owned.run.closed) return true;
    // This succeeds only if the lock has been lost.
    if (auto regained = showPresence(link_, run, {})) owned.presence = std::move(regained);
    return true;
  }

  std::optional<RunRecord> find(const std::string& runKey) override {
    std::optional<RunRecord> run = tables_.find(runKey);
    if (!run) return run;
    if (owns(*run)) {
      attempts_.settle(runKey);
    } else if (run->closed && owned_.contains(runKey)) {
      // Its new owner has cleaned up, but could not see what we have created since.
      dropStages(runKey);
    }
    applyReceipt(*run);
    return run;
  }

  std::optional<std::string> evidence(const std::string& runKey) override { return tables_.evidence(runKey); }

  std::optional<Receipt> receiptOfRun(const std::string& runKey) override {
    return tables_.receipt("run_key", runKey);
  }

  std::optional<Receipt> receiptOfRunId(const std::string& runId) override {
    return tables_.receipt("run_id", runId);
  }

  std::optional<std::string> findDisplacedRows(const std::string& runKey) override {
    const TableName kept = displacedTable(runKey);
    Attempts::Outcome outcome = attempts_.settle(runKey, *hints_.commit);
    std::optional<std::string> change;
    if (const std::optional<TableName>& oldTable = outcome.oldTable) {
      if (!options_.exclusiveWriter) awaitWritesInFlight(link_, options_.table, options_.lockTimeout);
      const Intent& intent = outcome.published.value();
      const std::optional<TableContents> contents = readTableContents(link_, *oldTable);
      if (contents) change = intent.replaced.value().changeUntil(contents->mark());
      if (!contents) {
        // Another process is finishing the run too.
        outcome.hasDisplacedTable = !listOwnTables(link_, {kept.name}).empty();
      } else if (change) {
        renameTable(link_, *oldTable, kept);
      } else if (const Attempt attempt{runKey, intent.attempt}; attempt.retains()) {
        renameTable(link_, *oldTable, attempt.retained(options_.table));
      } else {
        outcome.stages.push_back(*oldTable);
      }
    }
    if (!change && outcome.hasDisplacedTable) change = "changed the table";
    toDrop_[runKey] = std::move(outcome.stages);
    if (!change) return std::nullopt;
    return fmt::format(
        "another writer {} while {} was being published; the old table, with what that writer did, is kept "
        "as {}",
        *change, options_.table.describe(), kept.describe());
  }

  void dropStages(const std::string& runKey) override {
    if (!toDrop_.contains(runKey)) findDisplacedRows(runKey);
    dropTables(link_, toDrop_.extract(runKey).mapped());
  }

  void prune(std::chrono::hours age) override {
    if (!oldestAge_ || *oldestAge_ >= age + JournalTables::kPruneSlack) tables_.prune(age);
  }

  void setCancellation(const Cancellation& cancellation) override { link_.setCancellation(cancellation); }

 private:
  struct Owned {
    RunRecord run;  ///< As last written, or to be written next.
    std::unique_ptr<ServerLock> presence;
    uint64_t sequence = 0;
    std::optional<RunState> writtenState;  ///< Unset if the last write may have failed.
    std::optional<std::string> unwrittenEvidence;
  };

  struct Claim {
    std::unique_ptr<ServerLock> lock;
    /// When the last run that was seen to be closed was written. Any that was missed has a later row.
    Instant lastClosing;
    std::set<std::string> seen;  ///< The keys of the runs that the caller has been shown.
  };

  std::vector<RunRecord> lookUnderClaim(Claim& claim) {
    std::vector<RunRecord> runs = tables_.openRunsAndLastClosed();
    for (const RunRecord& run : runs) {
      claim.seen.insert(run.key);
      if (run.closed) claim.lastClosing = run.heartbeatAt;
    }
    std::erase_if(runs, [](const RunRecord& run) { return run.closed; });
    return runs;
  }

  bool owns(const RunRecord& run) const {
    const auto found = owned_.find(run.key);
    return found != owned_.end() && found->second.run.fence == run.fence &&
           found->second.run.owner == run.owner;
  }

  /// A row that arrives late, or from an earlier owner, loses to those that should count.
  void append(Owned& owned) {
    owned.writtenState.reset();
    tables_.append(owned.run, ++owned.sequence, owned.unwrittenEvidence);
    owned.writtenState = owned.run.state;
    owned.unwrittenEvidence.reset();
  }

  static std::unique_ptr<ServerLock> showPresence(Link& link, const RunRecord& run, milliseconds wait) {
    return ServerLock::acquire(link, presenceLock(run), wait, kLongestPresence);
  }

  /// The receipt alone makes a run published.
  void applyReceipt(RunRecord& run) {
    if (!run.isPublished() && receiptOfRun(run.key)) run.state = RunState::Published;
  }

  [[noreturn]] void yieldTo(const RunRecord& rival, Owned& owned) {
    RunRecord run = owned.run;
    run.state = RunState::Failed;
    run.error =
        fmt::format("run {} ({}) began to load {} of this table at the same time; see `waybill status`",
                    rival.runId, rival.owner, rival.scope.describe());
    run.closed = true;
    update(run, run.state, std::nullopt);
    throw Error(ErrorKind::Failed, run.error);
  }

  const SinkOptions options_;
  const Hints hints_;
  Link link_;
  JournalTables tables_;
  Attempts attempts_;
  std::optional<Claim> claim_;
  std::map<std::string, Owned> owned_;
  /// By run, once its old table has been examined: that table, if it is not kept, and the stages.
  std::map<std::string, std::vector<TableName>> toDrop_;
  std::optional<std::chrono::seconds> oldestAge_;  ///< Of the table's runs, when ours was added.
};

}  // namespace

std::unique_ptr<Journal> makeJournal(ClientPool& pool, const SinkOptions& options,
                                     const Cancellation& cancellation, Hints hints) {
  return std::make_unique<ClickHouseJournal>(pool, options, cancellation, std::move(hints));
}

}  // namespace waybill::clickhouse
