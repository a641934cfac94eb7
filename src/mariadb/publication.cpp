#include "mariadb/publication.h"

#include <fmt/core.h>

#include "mariadb/foreign_keys.h"
#include "mariadb/gate_queries.h"
#include "mariadb/journal_tables.h"
#include "mariadb/own_names.h"
#include "mariadb/pending_receipt.h"
#include "mariadb/stages.h"

namespace waybill::mariadb {
namespace {

/// With both checks off, InnoDB would fill an empty table in a way that may miss repeated keys.
constexpr std::string_view kWithoutForeignKeys =
    "SET STATEMENT foreign_key_checks = 0, unique_checks = 1 FOR";

struct Context {
  Link& link;
  const Layout& layout;
  const RunRecord& run;
  Replacement replacement;

  [[noreturn]] void refuseChange(std::string_view what) const {
    throw Error(ErrorKind::Failed,
                fmt::format("target {} {} during the load", layout.table.describe(), what));
  }

  /// That a row is among those to be replaced.
  std::string condition() const {
    if (!replacement.window) return "TRUE";
    const LoadedColumn& column = layout.columns.at(replacement.window->column);
    return windowCondition(column.name, column.values, replacement.window->ticks);
  }

  uint64_t copyStages(const StagedRows& staged, const TableName& into) const {
    uint64_t inserted = 0;
    for (const uint32_t stage : staged.stages) {
      const Outcome outcome = link->execute(
          fmt::format("{0} INSERT INTO {1} ({2}) SELECT {2} FROM {3}", kWithoutForeignKeys, quoteTable(into),
                      quotedNames(layout.columns), stageTable(run.key, stage)));
      link.refuseWarnings(outcome,
                          fmt::format("target {} did not take a row as it is", layout.table.describe()));
      inserted += outcome.rows;
    }
    return inserted;
  }
};

/// One transaction on a table that exists. Its locks on rows and on the gaps between them keep writers out.
class InPlace : public Publication {
 public:
  explicit InPlace(const Context& context)
      : context_(context), link_(context.link), layout_(context.layout) {}

  std::optional<uint64_t> removeRows() override {
    const Replacement& replacement = context_.replacement;
    // Otherwise the run's row could not be updated, since heartbeats change it during the transaction.
    if (layout_.server->hasSnapshotIsolation) link_->execute("SET SESSION innodb_snapshot_isolation = OFF");
    link_->execute("START TRANSACTION");
    // From here on its definition cannot change.
    link_->execute(fmt::format("SELECT 1 FROM {} LIMIT 0 FOR UPDATE", quoteTable(layout_.table)));
    const std::optional<CatalogTable> table = findTable(*link_, layout_.table);
    if (!table || shapeOf(table->columns) != layout_.plan.shape) context_.refuseChange("changed its columns");
    Problems problems;
    checkTable(*link_, *layout_.server, *table, problems);
    if (!problems.empty()) throw Error(ErrorKind::Failed, problems.messages().front());

    link_.allow(replacement.lockTimeout, table->estimatedRows);
    if (!replacement.requireEmpty) {
      removed_ = link_
                     ->execute(fmt::format("{} DELETE FROM {} WHERE {}", kWithoutForeignKeys,
                                           quoteTable(layout_.table), context_.condition()))
                     .rows;
    } else if (tableHasRows(link_, layout_.table, " FOR UPDATE")) {
      context_.refuseChange("received rows");
    }
    link_.allow(link_.lockTimeout(), replacement.rows + std::max(removed_, table->estimatedRows));
    return removed_;
  }

  uint64_t insert(const StagedRows& staged) override {
    const uint64_t inserted = context_.copyStages(staged, layout_.table);
    checkForeignKeys(*link_, layout_.server->grants, layout_.table, context_.condition(), removed_ != 0);
    return inserted;
  }

  uint64_t countFaults(const Gate& gate) override { return countCustomFaults(link_, gate); }

  bool record(const Receipt& receipt) override {
    return recordReceipt(*link_, layout_.table, context_.run, receipt);
  }

  void commit() override { link_->execute("COMMIT"); }

 private:
  const Context context_;
  Link& link_;
  const Layout& layout_;
  uint64_t removed_ = 0;
};

/// Fills a table of the run's own and renames it. One transaction fills it, so that no snapshot, however old,
/// holds a part of the rows.
class Creation : public Publication {
 public:
  explicit Creation(const Context& context)
      : context_(context),
        link_(context.link),
        layout_(context.layout),
        table_(newTableOf(context.run.key)) {}

  std::optional<uint64_t> removeRows() override {
    if (!createNewTable(link_, layout_, context_.run, RunState::Publishing))
      throw Error(ErrorKind::Failed, fmt::format("run {} was taken over", context_.run.runId));
    link_.allow(link_.lockTimeout(), context_.replacement.rows);
    link_->execute("START TRANSACTION");
    return 0;
  }

  uint64_t insert(const StagedRows& staged) override { return context_.copyStages(staged, table_); }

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
    link_.lock(commitLock(context_.run.key), link_.lockTimeout(), "another process");
    return pendReceipt(*link_, layout_.table, context_.run, receipt);
  }

  void commit() override {
    commitAndConfirm(*link_, context_.run.key,
                     fmt::format("RENAME TABLE {} TO {}", quoteTable(table_), quoteTable(layout_.table)));
    link_.unlock(commitLock(context_.run.key));
  }

 private:
  const Context context_;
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
  const Context context{link, layout, run, replacement};
  link.allow(replacement.lockTimeout, 0);
  link.lock(tableLock("publish", layout.table), replacement.lockTimeout,
            "another run that is publishing this table");
  // A table that was to be created may have been made meanwhile, by the run of another window.
  if (tableExists(*link, layout.table)) return std::make_unique<InPlace>(context);
  if (layout.definition.empty()) context.refuseChange("was dropped");
  return std::make_unique<Creation>(context);
}

}  // namespace waybill::mariadb
