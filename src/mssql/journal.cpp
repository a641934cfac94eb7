#include "mssql/journal.h"

#include <fmt/core.h>

#include <set>

#include "core/error.h"
#include "mssql/journal_tables.h"
#include "mssql/sql.h"

namespace waybill::mssql {
namespace {

using std::chrono::milliseconds;

constexpr std::string_view kOfTarget = "target_schema = @p1 AND target_table = @p2";
/// A stage that stays locked belongs to a paused process, and is left for a later run to drop.
constexpr milliseconds kDropWait{5000};
/// Longer than anyone's look at whether an owner is connected.
constexpr milliseconds kPresenceWait{1000};
/// Babelfish crashes when a fifth application lock times out in one session.
constexpr int kRefusalsPerSession = 2;

std::string presenceLock(const std::string& runKey, int64_t fence) {
  return fmt::format("waybill:run:{}:{}", runKey, fence);
}

template <class T>
std::optional<T> firstOf(std::vector<T> items) {
  return items.empty() ? std::nullopt : std::optional(std::move(items[0]));
}

class SqlServerJournal : public Journal {
 public:
  SqlServerJournal(LinkPool& pool, TableName target, milliseconds lockTimeout,
                   const Cancellation& cancellation)
      : pool_(pool), target_(std::move(target)), lockTimeout_(lockTimeout), cancellation_(&cancellation) {}

  ~SqlServerJournal() override { pool_.put(std::move(link_)); }
  SqlServerJournal(const SqlServerJournal&) = delete;
  SqlServerJournal& operator=(const SqlServerJournal&) = delete;

  bool exists() override {
    return pool_.holds("the journal exists", [this] { return journalTablesExist(link()); });
  }

  void create() override {
    if (exists()) return;
    try {
      createJournalTables(link());
    } catch (const Error&) {
      link_.reset();  // Its transaction may still be open.
      throw;
    }
  }

  void lockClaims() override {
    link().lock(tableLockName("claim", target_), LockOwner::Session, lockTimeout_,
                "another run of this table");
  }

  void unlockClaims() override { link().unlock(tableLockName("claim", target_)); }

  std::vector<RunRecord> runs(size_t closedRuns) override {
    std::vector<RunRecord> runs =
        selectRuns(link(), "", fmt::format("{} AND is_closed = 0", kOfTarget), ofTarget());
    if (closedRuns == 0) return runs;
    const auto closed = selectRuns(link(), fmt::format("TOP ({})", closedRuns),
                                   fmt::format("{} AND is_closed = 1", kOfTarget), ofTarget());
    runs.insert(runs.end(), closed.begin(), closed.end());
    return runs;
  }

  bool ownerIsConnected(const RunRecord& run, milliseconds grace) override {
    return isHeld(link(), presenceLock(run.key, run.fence), grace);
  }

  RunRecord add(const RunRecord& run) override {
    showPresence(run.key, run.fence);
    insertRun(link(), target_, run);
    return find(run.key).value();
  }

  std::optional<RunRecord> takeOver(const RunRecord& run, const std::string& owner,
                                    milliseconds lease) override {
    showPresence(run.key, run.fence + 1);
    if (!updateFenced(link(), run, "fence = fence + 1, owner = @p3, lease_ms = @p4", "",
                      {text(owner), number(lease.count())})) {
      return std::nullopt;
    }
    return find(run.key);
  }

  bool update(const RunRecord& run, RunState from, const std::optional<std::string>& evidence) override {
    const bool updated = updateFenced(
        link(), run,
        "state = @p3, retries = @p5, error = @p6, is_closed = @p7, evidence = COALESCE(@p8, evidence)",
        "state IN (@p3, @p4)",
        {text(nameOf(run.state)), text(nameOf(from)), number(run.retries),
         run.error.empty() ? text(std::nullopt) : text(run.error), number(run.closed ? 1 : 0),
         longText(evidence)});
    // Nobody asks for the owner of a closed run.
    if (updated && run.closed) link_->unlockLater(presenceLock(run.key, run.fence));
    return updated;
  }

  bool heartbeat(const RunRecord& run) override {
    regainPresence(link(), milliseconds(0));
    return updateFenced(link(), run, "retries = @p3", "", {number(run.retries)});
  }

  std::optional<RunRecord> find(const std::string& runKey) override {
    return firstOf(selectRuns(link(), "", "run_key = @p1", {text(runKey)}));
  }

  std::optional<std::string> evidence(const std::string& runKey) override {
    const auto row =
        firstOf(link().query("SELECT evidence FROM waybill.runs WHERE run_key = @p1", {text(runKey)}));
    return row ? row->first() : std::nullopt;
  }

  std::optional<Receipt> receiptOfRun(const std::string& runKey) override {
    return firstOf(selectReceipts(link(), "run_key = @p1", {text(runKey)}));
  }

  std::optional<Receipt> receiptOfRunId(const std::string& runId) override {
    Parameters parameters = ofTarget();
    parameters.push_back(text(runId));
    std::vector<Receipt> receipts =
        selectReceipts(link(), fmt::format("{} AND run_id = @p3", kOfTarget), parameters);
    // The server's comparison may ignore letter case and trailing spaces.
    std::erase_if(receipts, [&](const Receipt& receipt) { return receipt.runId != runId; });
    return firstOf(std::move(receipts));
  }

  void dropStages(const std::string& runKey) override {
    Link& server = link();
    std::string statements;
    for (const TextRow& row : server.query("SELECT CAST(name AS nvarchar(128)) AS name FROM sys.tables WITH "
                                           "(NOLOCK) WHERE schema_id = SCHEMA_ID(@p1) AND name LIKE @p2",
                                           {text(kOwnSchema), text(stagePattern(runKey))})) {
      appendItem(statements,
                 "DROP TABLE IF EXISTS " + quoteTable({std::string(kOwnSchema), row.text("name")}), "; ");
    }
    if (!statements.empty()) server.executeWithin(kDropWait, statements);
  }

  void prune(std::chrono::hours age) override {
    Parameters parameters = ofTarget();
    parameters.push_back(integer(-static_cast<int32_t>(age.count())));
    link().execute(fmt::format("DELETE FROM waybill.runs WHERE {} AND is_closed = 1 AND started_at < "
                               "DATEADD(hour, @p3, SYSUTCDATETIME())",
                               kOfTarget),
                   parameters);
  }

  void setCancellation(const Cancellation& cancellation) override {
    cancellation_ = &cancellation;
    spare_.reset();
    if (link_) link_->connection().setCancellation(cancellation);
  }

 private:
  /// COALESCE takes the size of its widest operand, so a short value must not set it.
  static tds::Parameter longText(const std::optional<std::string>& value) {
    tds::Parameter parameter = text(value);
    parameter.sqlType = "nvarchar(max)";
    parameter.type.maxLength = tds::TypeInfo::kMax;
    return parameter;
  }

  Parameters ofTarget() const { return {text(target_.schema), text(target_.name)}; }

  Link& link() {
    if (link_ && link_->connection().isOpen()) return *link_;
    pool_.put(std::move(link_));
    link_ = pool_.take(lockTimeout_, *cancellation_);
    spare_.reset();
    refusals_ = 0;
    lostPresence_.merge(presence_);
    regainPresence(*link_, kPresenceWait);
    return *link_;
  }

  /// Whether another session holds the lock for all of `wait`. Once `server` has had its share of refusals,
  /// spare connections ask instead.
  bool isHeld(Link& server, const std::string& lock, milliseconds wait) {
    const bool useSpare = refusals_ >= kRefusalsPerSession;
    if (useSpare && !(spare_ && spare_->connection().isOpen()))
      spare_.emplace(pool_.endpoint(), lockTimeout_, *cancellation_);
    Link& asker = useSpare ? *spare_ : server;
    if (asker.tryLock(lock, LockMode::Shared, LockOwner::Session, wait)) {
      asker.unlock(lock);
      return false;
    }
    if (++refusals_ % kRefusalsPerSession == 0) spare_.reset();
    return true;
  }

  /// A lost session holds its locks until the server notices, so each heartbeat asks again.
  void regainPresence(Link& server, milliseconds wait) {
    for (const std::string& lock : std::set(lostPresence_)) {
      if (!isHeld(server, lock, wait) &&
          server.tryLock(lock, LockMode::Exclusive, LockOwner::Session, kPresenceWait))
        presence_.insert(lostPresence_.extract(lock));
    }
  }

  void showPresence(const std::string& runKey, int64_t fence) {
    link().lock(presenceLock(runKey, fence), LockOwner::Session, kPresenceWait, "another process");
    presence_.insert(presenceLock(runKey, fence));
  }

  LinkPool& pool_;
  const TableName target_;
  const milliseconds lockTimeout_;
  const Cancellation* cancellation_;
  std::unique_ptr<Link> link_;
  std::optional<Link> spare_;
  int refusals_ = 0;
  std::set<std::string> presence_;      ///< The locks that `link_` holds.
  std::set<std::string> lostPresence_;  ///< Those that an earlier connection held.
};

}  // namespace

std::unique_ptr<Journal> makeJournal(LinkPool& pool, const TableName& target, milliseconds lockTimeout,
                                     const Cancellation& cancellation) {
  return std::make_unique<SqlServerJournal>(pool, target, lockTimeout, cancellation);
}

}  // namespace waybill::mssql
