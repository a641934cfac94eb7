#include "mssql/publication.h"

#include <fmt/core.h>

#include <array>

#include "mssql/computed_check.h"
#include "mssql/journal_tables.h"
#include "mssql/row_encoder.h"
#include "mssql/sql.h"
#include "mssql/stages.h"
#include "mssql/tds/server_error.h"

namespace waybill::mssql {
namespace {

/// One statement lets the server sort once for the indexes; far more branches would strain its optimizer.
constexpr size_t kStagesPerInsert = 200;
constexpr int32_t kConstraintConflict = 547;

/// The server names a constraint that is in the way, and `advice` says what to do about it.
uint64_t changeRows(Link& link, const std::string& sql, const Parameters& parameters,
                    std::string_view advice) {
  try {
    return link.execute(sql, parameters);
  } catch (const tds::ServerError& error) {
    if (error.number() != kConstraintConflict) throw;
    throw Error(ErrorKind::Failed, fmt::format("{}; {}", error.what(), advice));
  }
}

[[noreturn]] void refuseChange(const TableName& table, std::string_view what) {
  throw Error(ErrorKind::Failed, fmt::format("target {} {} during the load", table.describe(), what));
}

/// The SQL for what `run` puts into `column`. Adds what that refers to to `parameters`.
std::string lineageValue(const Layout::Lineage& column, const RunRecord& run, Parameters& parameters) {
  if (column.value == LineageValue::PublicationTime) return "SYSUTCDATETIME()";
  if (column.value == LineageValue::RunUlid) {
    parameters.push_back(text(ulidOf(run)));
  } else {
    const Int128 ticks = ticksAtOrBefore(run.startedAt, column.type.values(Dialect::SqlServer));
    parameters.push_back(timeParameter(column.type, static_cast<int64_t>(ticks)));
  }
  return fmt::format("@p{}", parameters.size());
}

std::string anyRowSql(const TableName& table) {
  return "SELECT TOP (1) 1 AS [found] FROM " + quoteTable(table);
}

}  // namespace

bool tableHasRows(Link& link, const TableName& table) {
  return !link.query(anyRowSql(table)).empty();
}

std::optional<uint64_t> Publication::begin(const Replacement& replacement) {
  setScope(replacement.window);
  if (!layout_.plan.createStatement.empty() && layout_.table.schema != layout_.database.defaultSchema)
    ensureSchema(link_, layout_.table.schema);
  link_.begin(replacement.lockTimeout, replacement.rows);
  link_.lock(tableLockName("publish", layout_.table), LockOwner::Transaction, replacement.lockTimeout,
             "another run that is publishing this table");
  const std::optional<CatalogTable> table = lockTable(replacement);
  if (!table) link_.execute(layout_.plan.createStatement);
  const std::optional<uint64_t> removed = table ? removeRows(*table, replacement) : 0;
  link_.allow(link_.lockTimeout(), replacement.rows + (table ? table->approximateRows : 0));
  return removed;
}

std::optional<CatalogTable> Publication::lockTable(const Replacement& replacement) {
  // A table that was to be created may have been made meanwhile, by the run of another window.
  const std::string lock = anyRowSql(layout_.table) + " WITH (TABLOCKX, HOLDLOCK)";
  const Results locked = queryObject(link_, layout_.table, {lock});
  if (locked.size() == 1) {
    if (layout_.plan.createStatement.empty()) refuseChange(layout_.table, "was dropped");
    return std::nullopt;
  }
  if (!locked.at(1).empty() && replacement.requireEmpty) refuseChange(layout_.table, "received rows");
  std::optional<CatalogTable> table = readTable(link_, layout_.table, layout_.database.dialect);
  if (!table || shapeOf(table->columns, layout_.database) != layout_.plan.shape) {
    refuseChange(layout_.table, "changed its columns");
  }
  Problems problems;
  checkTable(layout_.table, *table, problems);
  if (!problems.empty()) throw Error(ErrorKind::Failed, problems.messages().front());
  return table;
}

std::optional<uint64_t> Publication::removeRows(const CatalogTable& table, const Replacement& replacement) {
  if (replacement.requireEmpty) return 0;
  link_.allow(replacement.lockTimeout, replacement.rows + table.approximateRows);
  const std::string name = quoteTable(layout_.table);
  // The database's options are read again, since snapshots may have been switched on after the plan.
  if (layout_.truncates(table) && !readDatabase(link_).versionedReads) {
    link_.execute("TRUNCATE TABLE " + name);
    return std::nullopt;
  }
  return changeRows(link_, "DELETE FROM " + replaced_, bounds_,
                    "other rows refer to those that are replaced, so disable that key for the load (ALTER "
                    "TABLE ... NOCHECK CONSTRAINT), and enable it afterwards (WITH CHECK CHECK CONSTRAINT)");
}

void Publication::setScope(const std::optional<TargetWindow>& window) {
  replaced_ = quoteTable(layout_.table);
  bounds_.clear();
  if (!window) return;
  const Layout::Staged& column = layout_.staged.at(window->column);
  replaced_ += fmt::format(" WHERE {} >= @p1", quoteName(column.name));
  bounds_.push_back(timeParameter(column.target, window->ticks.start));
  if (!window->ticks.end) return;
  replaced_ += fmt::format(" AND {} < @p2", quoteName(column.name));
  bounds_.push_back(timeParameter(column.target, *window->ticks.end));
}

uint64_t Publication::insert(const StagedRows& staged) {
  const std::string table = quoteTable(layout_.table);
  const std::string names = layout_.stagedNames();
  std::string columns;
  std::string values;
  for (const Layout::Staged& column : layout_.staged) {
    if (column.computed) continue;
    appendItem(columns, quoteName(column.name));
    appendItem(values, fromCarrier(column.target, quoteName(column.name)));
  }
  Parameters parameters;
  for (const Layout::Lineage& column : layout_.lineage) {
    appendItem(columns, quoteName(column.name));
    appendItem(values, lineageValue(column, run_, parameters));
  }
  if (layout_.suppliesIdentity) link_.execute(fmt::format("SET IDENTITY_INSERT {} ON", table));
  uint64_t inserted = 0;
  for (std::span<const uint32_t> rest = staged.stages; !rest.empty();) {
    const auto some = rest.first(std::min(rest.size(), kStagesPerInsert));
    inserted +=
        changeRows(link_,
                   fmt::format("INSERT INTO {} WITH (TABLOCK) ({}) SELECT {} FROM {}", table, columns, values,
                               unionOfStages(run_.key, some, names)),
                   parameters,
                   "correct the source's rows or, for a foreign key, load the rows that they refer to first");
    rest = rest.subspan(some.size());
  }
  if (layout_.suppliesIdentity) link_.execute(fmt::format("SET IDENTITY_INSERT {} OFF", table));
  checkComputedColumns(link_, layout_, run_.key, staged, replaced_, bounds_);
  return inserted;
}

bool Publication::record(const Receipt& receipt) {
  // Last of all, so that heartbeats and takeovers wait for the run's row only while it commits.
  TextRow published;
  published.add("state", std::string(nameOf(RunState::Published)));
  if (!updateFenced(link_, run_, published, std::array{RunState::Publishing})) return false;
  insertReceipt(link_, rowOf(layout_.table, receipt));
  return true;
}

void Publication::commit() {
  link_.execute("COMMIT TRANSACTION");
  hardenCommits(link_, layout_.database);
}

}  // namespace waybill::mssql
