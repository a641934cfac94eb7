#include "mssql/journal.h"

#include <algorithm>

#include "core/error.h"
#include "mssql/journal_tables.h"
#include "mssql/sql.h"
#include "mssql/stages.h"
#include "ports/presence.h"
#include "ports/table_journal.h"

namespace waybill::mssql {
namespace {

using std::chrono::milliseconds;

/// Babelfish crashes when a fifth application lock times out in one session.
constexpr int kRefusalsPerSession = 2;

class SqlServerJournal : public TableJournal {
 public:
  SqlServerJournal(LinkPool& pool, std::shared_ptr<MainLink> main, TableName target, milliseconds lockTimeout,
                   const Cancellation& cancellation)
      : TableJournal(std::move(target)),
        pool_(pool),
        main_(std::move(main)),
        lockTimeout_(lockTimeout),
        cancellation_(&cancellation) {}

  ~SqlServerJournal() override {
    pool_.put(std::move(link_));
    pool_.put(std::move(claimant_));
  }
  SqlServerJournal(const SqlServerJournal&) = delete;
  SqlServerJournal& operator=(const SqlServerJournal&) = delete;

  bool exists() override {
    return pool_.holds("the journal exists", [this] { return ask(journalTablesExist); });
  }

  void create() override {
    if (!exists()) main_->use(*cancellation_, createJournalTables);
  }

  void lockClaims() override {
    pool_.put(std::move(claimant_));
    claimant_ = main_->take(*cancellation_);
    claimant_->lock(tableLockName("claim", target()), LockOwner::Session, lockTimeout_,
                    "another run of this table");
  }

  void unlockClaims() override {
    if (!claimant_) return;
    claimant_->unlock(tableLockName("claim", target()));
    main_->put(std::move(claimant_));
  }

  std::optional<std::string> evidence(const std::string& runKey) override {
    const std::vector<TextRow> rows = ask([&](Link& server) {
      return server.query("SELECT evidence FROM waybill.runs WHERE run_key = @p1", {text(runKey)});
    });
    return rows.empty() ? std::nullopt : rows[0].first();
  }

  void dropStages(const std::string& runKey) override {
    use([&](Link& server) { mssql::dropStages(server, runKey, kDropWait); });
  }

  void prune(std::chrono::hours age) override {
    use([&](Link& server) { pruneRuns(server, target(), age); });
  }

  void setCancellation(const Cancellation& cancellation) override {
    cancellation_ = &cancellation;
    spare_.reset();
    if (link_) link_->connection().setCancellation(cancellation);
    if (claimant_) claimant_->connection().setCancellation(cancellation);
  }

 private:
  std::vector<TextRow> selectRuns(const TextRow& values, size_t limit) override {
    return ask([&](Link& server) { return mssql::selectRuns(server, values, limit); });
  }
  std::vector<TextRow> selectReceipts(const TextRow& values) override {
    return ask([&](Link& server) { return mssql::selectReceipts(server, values); });
  }
  void insertRun(const TextRow& row) override {
    use([&](Link& server) { mssql::insertRun(server, row); });
  }

  bool updateRun(const RunRecord& run, const TextRow& values, std::span<const RunState> states) override {
    const auto update = [&](Link& server) { return updateFenced(server, run, values, states); };
    // A heartbeat or a takeover must find out if the connection that shows our presence is lost.
    if (!(states.empty() ? update(link()) : ask(update))) return false;
    // Nobody asks for the owner of a closed run.
    if (std::ranges::count(values.cells(), TextRow::Cell("is_closed", "1")) == 0) return true;
    for (const std::string& lock : presence_.held()) {
      if (link_ && lock.find(run.key) != std::string::npos) link_->unlockLater(lock);
    }
    return true;
  }

  bool isHeld(const std::string& lock, milliseconds wait) override { return isHeld(link(), lock, wait); }
  void regainPresence() override { regainPresence(link(), milliseconds(0)); }

  void showPresence(const std::string& lock) override {
    link().lock(lock, LockOwner::Session, Presence::kWait, "another process");
    presence_.noteTaken(lock);
  }

  /// Statements under the lock on claims stay on the connection that holds it.
  void use(const std::function<void(Link&)>& work) {
    if (claimant_ && !claimant_->connection().isOpen()) pool_.put(std::move(claimant_));
    if (presence_.isWanted() && (!link_ || lossesWhenChecked_ != pool_.losses())) checkLink();
    if (claimant_) return work(*claimant_);
    if (link_ && !main_->isReady()) return work(link());
    main_->use(*cancellation_, work);
  }

  template <class Question>
  std::invoke_result_t<Question, Link&> ask(Question question) {
    std::invoke_result_t<Question, Link&> answer{};
    use([&](Link& server) { answer = question(server); });
    return answer;
  }

  /// When another connection was lost, ours may be too, and with it our presence.
  void checkLink() {
    try {
      if (link_ && link_->connection().isOpen()) link_->execute("SELECT 1");
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::Transient) throw;
    }
    link();
    lossesWhenChecked_ = pool_.losses();
  }

  Link& link() {
    if (link_ && link_->connection().isOpen()) return *link_;
    pool_.put(std::move(link_));
    lossesWhenChecked_ = pool_.losses();
    link_ = pool_.take(lockTimeout_, *cancellation_);
    spare_.reset();
    refusals_ = 0;
    presence_.noteNewConnection();
    regainPresence(*link_, Presence::kWait);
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

  void regainPresence(Link& server, milliseconds wait) {
    presence_.regain([&](const std::string& lock) {
      return !isHeld(server, lock, wait) &&
             server.tryLock(lock, LockMode::Exclusive, LockOwner::Session, Presence::kWait);
    });
  }

  LinkPool& pool_;
  const std::shared_ptr<MainLink> main_;
  const milliseconds lockTimeout_;
  const Cancellation* cancellation_;
  std::unique_ptr<Link> claimant_;  ///< From `lockClaims` to `unlockClaims`.
  std::unique_ptr<Link> link_;
  uint64_t lossesWhenChecked_ = 0;
  std::optional<Link> spare_;
  int refusals_ = 0;
  Presence presence_;  ///< On `link_`.
};

}  // namespace

std::unique_ptr<Journal> makeJournal(LinkPool& pool, const TableName& target, milliseconds lockTimeout,
                                     const Cancellation& cancellation, std::shared_ptr<MainLink> main) {
  if (!main) main = std::make_shared<MainLink>(pool, lockTimeout);
  return std::make_unique<SqlServerJournal>(pool, std::move(main), target, lockTimeout, cancellation);
}

}  // namespace waybill::mssql
