#include "mariadb/columnstore_publication.h"

#include <fmt/core.h>

#include "core/number_text.h"
#include "mariadb/gate_queries.h"
#include "mariadb/journal_tables.h"
#include "mariadb/own_names.h"
#include "mariadb/pending_receipt.h"
#include "mariadb/stages.h"
#include "mariadb/stored_rows.h"

namespace waybill::mariadb {
namespace {

/// The engine waits for a table for this long, whatever the session's settings.
constexpr std::chrono::seconds kEngineLockWait{10};

/// How many rows InnoDB inserts in the time that ColumnStore takes for one.
constexpr uint64_t kColumnStoreSlowness = 10;

/// Fewer rows go in sooner without cpimport, which takes seconds to start.
constexpr uint64_t kRowsWorthImporting = 200'000;

void useImport(Link& link) {
  link.closeAfterUse();
  link->execute(
      "SET SESSION columnstore_use_import_for_batchinsert = ON, columnstore_import_for_batchinsert_delimiter "
      "= 7, columnstore_import_for_batchinsert_enclosed_by = 17");
}

/// The condition that a row may have a value which cpimport changes. It is never NULL.
std::string mayChangeInImport(std::span<const LoadedColumn> columns) {
  std::string condition = "FALSE";
  for (const LoadedColumn& column : columns) {
    const std::string name = quoteName(column.name);
    if (column.values.kind == Kind::Text) {
      condition += fmt::format(
          " OR BINARY {0} = x'5c4e' OR INSTR(BINARY {0}, x'00') OR INSTR(BINARY {0}, x'11')", name);
    } else if (column.values.isFloat()) {
      condition += fmt::format(" OR ABS({0}) >= 1e9 OR {0} <> ROUND({0}, 6)", name);
    } else if (column.values.kind == Kind::Decimal && column.values.precision == column.values.scale) {
      condition += fmt::format(" OR {} IS NOT NULL", name);
    }
  }
  return fmt::format("(({}) IS TRUE)", condition);
}

/// Throws, naming the columns that differ, unless the rows of `table` that the task replaces are exactly the
/// staged ones. The engine stores some values as others, and not all of those are known beforehand.
void verifyColumnStore(const PublicationTask& task, const StagedRows& staged, const TableName& table) {
  const std::optional<StoredDifference> stored = compareWithStages(task, staged, table);
  if (!stored) return;
  if (stored->rows != staged.rows) {
    throw Error(ErrorKind::Failed,
                fmt::format("verification failed: ColumnStore shows {} of the {} rows that it was given",
                            formatCount(stored->rows), formatCount(staged.rows)));
  }
  const bool imported = task.layout.columns.at(0).destination == Destination::NewColumnStore;
  throw Error(
      ErrorKind::Value,
      fmt::format("verification failed: ColumnStore changed values of target {} in column {}; {}use a wider "
                  "type, or an InnoDB table",
                  task.layout.table.describe(), stored->columns, imported ? "create the table first, " : ""));
}

/// The transaction cannot include InnoDB's tables, so it adds a row to a table of the run's own instead, and
/// that mark decides the pending receipt. From the DELETE on, the engine keeps all other writers out.
class Replacer : public Publication {
 public:
  explicit Replacer(const PublicationTask& task)
      : task_(task), link_(task.link), layout_(task.layout), mark_(quoteTable(markTableOf(task.run.key))) {}

  std::optional<uint64_t> removeRows() override {
    const Replacement& replacement = task_.replacement;
    const std::string create =
        fmt::format("CREATE TABLE IF NOT EXISTS {} (published int) ENGINE=ColumnStore", mark_);
    const uint64_t rows = task_.checkTarget().estimatedRows;
    link_.allow(replacement.lockTimeout + kEngineLockWait, rows);
    if (!createFenced(*link_, task_.run, RunState::Publishing, mark_, create)) task_.throwTakenOver();
    // cpimport would commit by itself. The engine may go on holding the table after an error.
    link_.closeAfterUse();
    link_->execute("SET SESSION columnstore_use_import_for_batchinsert = OFF");
    uint64_t removed = deleteOnceUnlocked();
    // Under binlog_format=ROW the engine reports no count. Other sessions still see the rows.
    if (removed == 0) {
      removed = link_.another()
                    ->queryRow(fmt::format("SELECT COUNT(*) AS row_count FROM {} WHERE {}",
                                           quoteTable(layout_.table), task_.condition()))
                    .number("row_count");
    }
    task_.checkTarget();
    if (replacement.requireEmpty && removed != 0) task_.refuseChange("received rows");
    link_.allow(link_.lockTimeout(), replacement.rows * kColumnStoreSlowness + removed);
    return removed;
  }

  uint64_t insert(const StagedRows& staged) override {
    const bool imports = layout_.isGeneration && staged.rows >= kRowsWorthImporting;
    const uint64_t inserted = imports ? importWhatIsSafe(staged) : task_.copyStages(staged, layout_.table);
    verifyColumnStore(task_, staged, layout_.table);
    return inserted;
  }

  uint64_t countFaults(const Gate& gate) override { return countCustomFaults(link_, gate); }

  bool record(const Receipt& receipt) override {
    link_->execute(fmt::format("INSERT INTO {} VALUES (1)", mark_));
    link_.lock(commitLock(task_.run.key), link_.lockTimeout(), "another process");
    return pendReceipt(*link_.another(), layout_.table, task_.run, receipt, Trace::Mark);
  }

  void commit() override { commitAndConfirm(link_, task_.run.key, "DO 0"); }

 private:
  /// Commits those rows at once, which is harmless in a table that no reader sees.
  uint64_t importWhatIsSafe(const StagedRows& staged) {
    const std::string unsafe = mayChangeInImport(layout_.columns);
    link_->execute("COMMIT");
    useImport(link_);
    const uint64_t imported = task_.copyAtOnce(staged.stages, layout_.table, "NOT " + unsafe);
    link_->execute("START TRANSACTION");
    return imported + (imported == staged.rows ? 0 : task_.copyAtOnce(staged.stages, layout_.table, unsafe));
  }

  uint64_t deleteOnceUnlocked() {
    const auto deadline = std::chrono::steady_clock::now() + task_.replacement.lockTimeout;
    while (true) {
      link_->execute("START TRANSACTION");
      try {
        return task_.deleteRows();
      } catch (const ServerError& error) {
        if (std::string_view(error.what()).find("-2009:") == std::string_view::npos) throw;
        if (std::chrono::steady_clock::now() >= deadline) throw Error(ErrorKind::LockTimeout, error.what());
      }
      link_->execute("ROLLBACK");
    }
  }

  const PublicationTask task_;
  Link& link_;
  const Layout& layout_;
  const std::string mark_;
};

}  // namespace

std::unique_ptr<Publication> replaceInColumnStore(const PublicationTask& task) {
  return std::make_unique<Replacer>(task);
}

uint64_t importIntoColumnStore(const PublicationTask& task, const StagedRows& staged,
                               const TableName& table) {
  useImport(task.link);
  // Each statement starts cpimport, which takes seconds.
  const uint64_t inserted = staged.stages.empty() ? 0 : task.copyAtOnce(staged.stages, table);
  verifyColumnStore(task, staged, table);
  return inserted;
}

}  // namespace waybill::mariadb
