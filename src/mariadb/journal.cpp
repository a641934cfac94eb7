#include "mariadb/journal.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/text_list.h"
#include "mariadb/journal_tables.h"
#include "mariadb/own_names.h"
#include "mariadb/pending_receipt.h"
#include "ports/presence.h"
#include "ports/table_journal.h"

namespace waybill::mariadb {
namespace {

using std::chrono::milliseconds;

class MariaDbJournal : public TableJournal {
 public:
  MariaDbJournal(TargetServer& server, TableName target, milliseconds lockTimeout,
                 const Cancellation& cancellation)
      : TableJournal(std::move(target)),
        server_(server),
        lockTimeout_(lockTimeout),
        cancellation_(&cancellation) {}

  bool exists() override {
    if (!server_.journalSeen && journalTablesExist(*link())) server_.journalSeen = true;
    return server_.journalSeen;
  }

  void create() override {
    if (!exists()) createJournalTables(*link());
    server_.journalSeen = true;
  }

  void lockClaims() override {
    link().lock(tableLock("claim", target()), lockTimeout_, "another run of this table");
  }
  void unlockClaims() override { link().unlock(tableLock("claim", target())); }

  std::optional<std::string> evidence(const std::string& runKey) override {
    const auto rows = link()->query("SELECT evidence FROM waybill.runs WHERE run_key = ?", {runKey});
    return rows.empty() ? std::nullopt : rows[0].first();
  }

  void dropStages(const std::string& runKey) override {
    std::string tables;
    for (std::string& name : ownTablesNamed(*link(), stagePrefix(runKey)))
      appendItem(tables, quoteTable(ownTable(std::move(name))));
    if (const TableName beside = newTableBeside(target(), runKey); tableExists(*link(), beside))
      appendItem(tables, quoteTable(beside));
    if (tables.empty()) return;
    const auto wait = std::chrono::ceil<std::chrono::seconds>(std::min(kDropWait, lockTimeout_));
    link()->execute(fmt::format("DROP TABLE IF EXISTS {} WAIT {}", tables, wait.count()));
  }

  void prune(std::chrono::hours age) override {
    // Deleting by anything but the key would lock rows of runs that are at work.
    for (const TextRow& row :
         link()->query("SELECT run_key FROM waybill.runs WHERE target_schema = ? AND target_table = ? AND "
                       "is_closed = 1 AND started_at < UTC_TIMESTAMP() - INTERVAL ? HOUR",
                       {target().schema, target().name, age.count()})) {
      link()->execute("DELETE FROM waybill.runs WHERE run_key = ?", {row.text("run_key")});
    }
  }

  void setCancellation(const Cancellation& cancellation) override {
    cancellation_ = &cancellation;
    if (link_) link_->setCancellation(cancellation);
  }

 private:
  std::vector<TextRow> selectRuns(const TextRow& values, size_t limit) override {
    return selectRunRows(*link(), values, limit);
  }
  std::vector<TextRow> selectReceipts(const TextRow& values) override {
    return selectReceiptRows(*link(), values);
  }
  void insertRun(const TextRow& row) override { insertRunRow(*link(), row); }

  bool updateRun(const RunRecord& run, const TextRow& values, std::span<const RunState> states) override {
    if (updateRunRow(*link(), run, values, states)) return true;
    // It may have met a pending receipt. Settling that opens a transaction and takes a lock, which a
    // failure must not leave on the connection that stays.
    Link settler = link().another();
    settleReceipt(settler, target(), run.key);
    return updateRunRow(*link(), run, values, states);
  }

  bool isHeld(const std::string& lock, milliseconds wait) override {
    if (!link().tryLock(lock, wait)) return true;
    link().unlock(lock);
    return false;
  }

  void showPresence(const std::string& lock) override {
    link().lock(lock, Presence::kWait, "another process");
    presence_.noteTaken(lock);
  }

  void regainPresence() override { takeLostPresence(link(), milliseconds(0)); }

  void takeLostPresence(Link& server, milliseconds wait) {
    presence_.regain([&](const std::string& lock) { return server.tryLock(lock, wait); });
  }

  Link& link() {
    if (link_ && (*link_)->isOpen()) return *link_;
    link_.emplace(server_.pool, lockTimeout_, *cancellation_);
    presence_.noteNewConnection();
    takeLostPresence(*link_, Presence::kWait);
    return *link_;
  }

  TargetServer& server_;
  const milliseconds lockTimeout_;
  const Cancellation* cancellation_;
  std::optional<Link> link_;
  Presence presence_;  ///< On `link_`.
};

}  // namespace

std::unique_ptr<Journal> makeJournal(TargetServer& server, const TableName& target, milliseconds lockTimeout,
                                     const Cancellation& cancellation) {
  return std::make_unique<MariaDbJournal>(server, target, lockTimeout, cancellation);
}

}  // namespace waybill::mariadb
