#include "mssql/journal.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "core/error.h"
#include "mssql/journal_tables.h"
#include "mssql/sql.h"
#include "ports/table_journal.h"

namespace waybill::mssql {
namespace {

using std::chrono::milliseconds;

/// A stage that stays locked belongs to a paused process, and is left for a later run to drop.
constexpr milliseconds kDropWait{5000};
/// Longer than anyone's look at whether an owner is connected.
constexpr milliseconds kPresenceWait{1000};
/// Babelfish crashes when a fifth application lock times out in one session.
constexpr int kRefusalsPerSession = 2;

class SqlServerJournal : public TableJournal {
 public:
  SqlServerJournal(LinkPool& pool, TableName target, milliseconds lockTimeout,
                   const Cancellation& cancellation)
      : TableJournal(std::move(target)),
        pool_(pool),
        lockTimeout_(lockTimeout),
        cancellation_(&cancellation) {}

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
    link().lock(tableLockName("claim", target()), LockOwner::Session, lockTimeout_,
                "another run of this table");
  }

  void unlockClaims() override { link().unlock(tableLockName("claim", target())); }

  std::optional<std::string> evidence(const std::string& runKey) override {
    const std::vector<TextRow> rows =
        link().query("SELECT evidence FROM waybill.runs WHERE run_key = @p1", {text(runKey)});
    return rows.empty() ? std::nullopt : rows[0].first();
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
    link().execute(
        "DELETE FROM waybill.runs WHERE target_schema = @p1 AND target_table = @p2 AND is_closed = 1 AND "
        "started_at < DATEADD(hour, @p3, SYSUTCDATETIME())",
        {text(target().schema), text(target().name), integer(-static_cast<int32_t>(age.count()))});
  }

  void setCancellation(const Cancellation& cancellation) override {
    cancellation_ = &cancellation;
    spare_.reset();
    if (link_) link_->connection().setCancellation(cancellation);
  }

 private:
  std::vector<TextRow> selectRuns(const TextRow& values, size_t limit) override {
    return mssql::selectRuns(link(), values, limit);
  }
  std::vector<TextRow> selectReceipts(const TextRow& values) override {
    return mssql::selectReceipts(link(), values);
  }
  void insertRun(const TextRow& row) override { mssql::insertRun(link(), row); }

  bool updateRun(const RunRecord& run, const TextRow& values, std::span<const RunState> states) override {
    if (!updateFenced(link(), run, values, states)) return false;
    // Nobody asks for the owner of a closed run.
    if (std::ranges::count(values.cells(), TextRow::Cell("is_closed", "1")) == 0) return true;
    for (const std::string& lock : presence_) {
      if (lock.find(run.key) != std::string::npos) link_->unlockLater(lock);
    }
    return true;
  }

  bool isHeld(const std::string& lock, milliseconds wait) override { return isHeld(link(), lock, wait); }
  void regainPresence() override { regainPresence(link(), milliseconds(0)); }

  void showPresence(const std::string& lock) override {
    link().lock(lock, LockOwner::Session, kPresenceWait, "another process");
    presence_.insert(lock);
  }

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

  LinkPool& pool_;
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
