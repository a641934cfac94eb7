#include "clickhouse/journal.h"

#include <fmt/core.h>

#include <map>
#include <set>

#include "clickhouse/attempts.h"
#include "clickhouse/catalog.h"
#include "clickhouse/other_writers.h"
#include "clickhouse/server_lock.h"

namespace waybill::clickhouse {
namespace {

using std::chrono::milliseconds;

/// So that a paused process holds up the others no longer.
constexpr std::chrono::seconds kLongestClaim{10};
/// A heartbeat takes it again. The limit is for a connection that a proxy never closes.
constexpr std::chrono::hours kLongestPresence{24};
/// Longer than anyone's look at whether an owner is connected.
constexpr milliseconds kPresenceWait{1000};

class ClickHouseJournal : public Journal {
 public:
  ClickHouseJournal(ClientPool& pool, SinkOptions options, const Cancellation& cancellation)
      : options_(std::move(options)),
        link_(pool, cancellation),
        tables_(link_, options_.table),
        attempts_(link_, options_.table) {}

  bool exists() override { return exists_ = exists_ || tables_.exist(); }

  void create() override {
    if (!exists()) tables_.create();
    exists_ = true;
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
    claim_ = Claim{std::move(lock), tables_.now()};
  }

  void unlockClaims() override { claim_.reset(); }

  std::vector<RunRecord> runs(size_t closedRuns) override {
    std::vector<RunRecord> runs = tables_.openRuns();
    for (RunRecord& run : runs) {
      if (run.hasCompleteStages()) applyReceipt(run);
      if (claim_) claim_->seen.insert(run.key);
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
    Owned& owned = owned_[run.key] = {run, showPresence(run, kPresenceWait)};
    // Staging follows at once and is recovered in the same way, so it gets no row of its own.
    if (run.state == RunState::Planned) owned.run.state = RunState::Staging;
    append(owned);
    // The claim lock may have been lost. Of two runs that add themselves and then look, one sees the other.
    std::optional<RunRecord> rival;
    for (const RunRecord& other : tables_.openRuns(claim_ ? std::optional(claim_->since) : std::nullopt)) {
      if (other.key == run.key) {
        owned.run = other;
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
    std::unique_ptr<ServerLock> presence = showPresence(*run, kPresenceWait);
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
    owned.run.state = run.state;
    owned.run.retries = run.retries;
    owned.run.error = run.error;
    owned.run.closed = run.closed;
    append(owned, evidence);
    if (run.closed) owned.presence.reset();
    return tables_.holdsFence(run);
  }

  bool heartbeat(const RunRecord& run) override {
    if (!owns(run)) return false;
    Owned& owned = owned_.at(run.key);
    owned.run.retries = run.retries;
    append(owned);
    if (!tables_.holdsFence(run)) return false;
    if (owned.run.closed) return true;
    // This succeeds only if the lock has been lost.
    if (auto regained = showPresence(run, {})) owned.presence = std::move(regained);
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
    const TableName kept{std::string(kOwnDatabase), "displaced_" + runKey};
    const auto [intent, oldTable] = attempts_.settle(runKey);
    std::optional<std::string> change;
    if (oldTable) {
      if (!options_.exclusiveWriter) awaitWritesInFlight(link_, options_.table, options_.lockTimeout);
      change = changeOf(*oldTable, intent.value());
      if (change) renameTable(link_, *oldTable, kept);
    }
    if (!change && !listOwnTables(link_, {kept.name}).empty()) change = "changed the table";
    if (oldTable && !change) dropTables(link_, {*oldTable});
    examined_.insert(runKey);
    if (!change) return std::nullopt;
    return fmt::format(
        "another writer {} while {} was being published; the old table, with what that writer did, is kept "
        "as {}",
        *change, options_.table.describe(), kept.describe());
  }

  void dropStages(const std::string& runKey) override {
    if (!examined_.contains(runKey)) findDisplacedRows(runKey);
    std::vector<TableName> stages;
    for (const OwnTable& table : listOwnTables(link_, {fmt::format("stage_{}_", runKey)}))
      stages.push_back(table.name);
    dropTables(link_, stages);
  }

  void prune(std::chrono::hours age) override { tables_.prune(age); }

  void setCancellation(const Cancellation& cancellation) override { link_.setCancellation(cancellation); }

 private:
  struct Owned {
    RunRecord run;  ///< As last written.
    std::unique_ptr<ServerLock> presence;
    uint64_t sequence = 0;
  };

  struct Claim {
    std::unique_ptr<ServerLock> lock;
    Instant since;
    std::set<std::string> seen;  ///< The keys of the runs that the caller has been shown.
  };

  bool owns(const RunRecord& run) const {
    const auto found = owned_.find(run.key);
    return found != owned_.end() && found->second.run.fence == run.fence &&
           found->second.run.owner == run.owner;
  }

  /// A row that arrives late, or from an earlier owner, loses to those that should count.
  void append(Owned& owned, const std::optional<std::string>& evidence = std::nullopt) {
    tables_.append(owned.run, ++owned.sequence, evidence);
  }

  std::unique_ptr<ServerLock> showPresence(const RunRecord& run, milliseconds wait) {
    return ServerLock::acquire(link_, presenceLock(run), wait, kLongestPresence);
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

  std::optional<std::string> changeOf(const TableName& oldTable, const Intent& intent) {
    const std::optional<TableState> state = readTableState(link_, oldTable, true);
    if (!state) return std::nullopt;
    return intent.replaced.value().changeUntil(state->mark(countRows(link_, oldTable)));
  }

  const SinkOptions options_;
  Link link_;
  JournalTables tables_;
  Attempts attempts_;
  std::optional<Claim> claim_;
  std::map<std::string, Owned> owned_;
  std::set<std::string> examined_;  ///< The runs that have no shadow or old table left to drop.
  bool exists_ = false;
};

}  // namespace

std::unique_ptr<Journal> makeJournal(ClientPool& pool, const SinkOptions& options,
                                     const Cancellation& cancellation) {
  return std::make_unique<ClickHouseJournal>(pool, options, cancellation);
}

}  // namespace waybill::clickhouse
