#include "mariadb/publication.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "mariadb/columnstore_publication.h"
#include "mariadb/foreign_keys.h"
#include "mariadb/gate_queries.h"
#include "mariadb/journal_tables.h"
#include "mariadb/own_names.h"
#include "mariadb/pending_receipt.h"
#include "mariadb/stages.h"
#include "mariadb/stored_rows.h"

namespace waybill::mariadb {
namespace {

/// One transaction on an InnoDB table that exists. Its locks on rows and on the gaps between them keep
/// writers out. Swapping in another table would be quicker, but older snapshots would find that one empty.
class InPlace : public Publication {
 public:
  explicit InPlace(const PublicationTask& task) : task_(task), link_(task.link), layout_(task.layout) {}

  std::optional<uint64_t> removeRows() override {
    const Replacement& replacement = task_.replacement;
    // Otherwise the run's row could not be updated, since heartbeats change it during the transaction.
    if (layout_.server->hasSnapshotIsolation) link_->execute("SET SESSION innodb_snapshot_isolation = OFF");
    link_->execute("START TRANSACTION");
    // From here on its definition cannot change.
    link_->execute(fmt::format("SELECT 1 FROM {} LIMIT 0 FOR UPDATE", quoteTable(layout_.table)));
    const uint64_t rows = task_.checkTarget().estimatedRows;
    link_.allow(replacement.lockTimeout, rows);
    if (!replacement.requireEmpty) {
      const Grants& grants = layout_.server->grants;
      removed_ = grants.allow("PROCESS", {})
                     ? task_.deleteRows()
                     : deleteUnreferenced(*link_, grants, layout_.table, task_.condition());
    } else if (tableHasRows(link_, layout_.table, " FOR UPDATE")) {
      task_.refuseChange("received rows");
    }
    link_.allow(link_.lockTimeout(), replacement.rows + std::max(removed_, rows));
    return removed_;
  }

  uint64_t insert(const StagedRows& staged) override {
    const uint64_t inserted = task_.copyStages(staged, layout_.table);
    if (std::ranges::any_of(layout_.columns, &LoadedColumn::generated)) checkGeneratedColumns(staged);
    checkForeignKeys(*link_, layout_.server->grants, layout_.table, task_.condition(), removed_ != 0);
    return inserted;
  }

  uint64_t countFaults(const Gate& gate) override { return countCustomFaults(link_, gate); }
  bool record(const Receipt& receipt) override {
    return recordReceipt(*link_, layout_.table, task_.run, receipt);
  }
  void commit() override { link_->execute("COMMIT"); }

 private:
  void checkGeneratedColumns(const StagedRows& staged) const {
    const std::optional<StoredDifference> stored = compareWithStages(task_, staged, layout_.table);
    if (!stored) return;
    throw Error(
        ErrorKind::Value,
        fmt::format("target {} computes other values for {} than the source has; to accept the target's, "
                    "exclude the column",
                    layout_.table.describe(),
                    stored->columns.empty() ? "a generated column" : stored->columns));
  }

  const PublicationTask task_;
  Link& link_;
  const Layout& layout_;
  uint64_t removed_ = 0;
};

/// Fills a table of the run's own and renames it. One transaction fills it, so that no snapshot, however old,
/// holds a part of the rows.
class Creation : public Publication {
 public:
  explicit Creation(const PublicationTask& task)
      : task_(task), link_(task.link), layout_(task.layout), table_(layout_.newTable(task.run.key)) {}

  std::optional<uint64_t> removeRows() override {
    link_.allow(link_.lockTimeout(), task_.replacement.rows);
    if (!createNewTable(link_, layout_, task_.run, RunState::Publishing)) task_.throwTakenOver();
    return 0;
  }

  uint64_t insert(const StagedRows& staged) override {
    if (layout_.columnStore) return importIntoColumnStore(task_, staged, table_);
    link_->execute("START TRANSACTION");
    return task_.copyStages(staged, table_);
  }

  uint64_t countFaults(const Gate& gate) override {
    // The gate's SQL names the target, for which a temporary copy stands in.
    if (!std::exchange(hasStandIn_, true)) {
      link_.closeAfterUse();
      link_->execute(fmt::format("CREATE TEMPORARY TABLE {} ENGINE=InnoDB SELECT * FROM {}",
                                 quoteTable(layout_.table), quoteTable(table_)));
    }
    return countCustomFaults(link_, gate);
  }

  bool record(const Receipt& receipt) override {
    if (hasStandIn_) link_->execute("DROP TEMPORARY TABLE " + quoteTable(layout_.table));
    link_.lock(commitLock(task_.run.key), link_.lockTimeout(), "another process");
    return pendReceipt(*link_, layout_.table, task_.run, receipt, Trace::Rename);
  }

  void commit() override {
    commitAndConfirm(link_, task_.run.key,
                     fmt::format("RENAME TABLE {} TO {}", quoteTable(table_), quoteTable(layout_.table)));
  }

 private:
  const PublicationTask task_;
  Link& link_;
  const Layout& layout_;
  const TableName table_;
  bool hasStandIn_ = false;
};

}  // namespace

bool tableHasRows(Link& link, const TableName& table, std::string_view suffix) {
  return !link->query(fmt::format("SELECT 1 FROM {} LIMIT 1{}", quoteTable(table), suffix)).empty();
}

std::unique_ptr<Publication> openPublication(Link& link, const Layout& layout, const RunRecord& run,
                                             const Replacement& replacement) {
  const PublicationTask task{link, layout, run, replacement};
  link.allow(replacement.lockTimeout, 0);
  link.lock(tableLock("publish", layout.table), replacement.lockTimeout,
            "another run that is publishing this table");
  // A table that was to be created may have been made meanwhile, by the run of another window.
  if (tableExists(*link, layout.table))
    return layout.columnStore ? replaceInColumnStore(task) : std::make_unique<InPlace>(task);
  if (layout.definition.empty()) task.refuseChange("was dropped");
  return std::make_unique<Creation>(task);
}

}  // namespace waybill::mariadb
