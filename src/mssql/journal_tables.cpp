#include "mssql/journal_tables.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "mssql/catalog.h"
#include "mssql/sql.h"

namespace waybill::mssql {
namespace {

/// What runs and receipts both start with. Window bounds are text, since no column type holds nanoseconds.
constexpr std::string_view kCommonDefinitions =
    "run_key nvarchar(32) NOT NULL PRIMARY KEY, format_version int NOT NULL, target_schema nvarchar(128) NOT "
    "NULL, target_table nvarchar(128) NOT NULL, run_id nvarchar(250) NOT NULL, job nvarchar(400) NOT NULL, "
    "window_column nvarchar(128) NULL, window_start nvarchar(40) NULL, window_end nvarchar(40) NULL, "
    "time_zone nvarchar(100) NOT NULL";
constexpr std::string_view kCommonColumns =
    "[run_key], [format_version], [target_schema], [target_table], [run_id], [job], [window_column], "
    "[window_start], [window_end], [time_zone]";
constexpr auto kNumberColumns =
    std::to_array<std::string_view>({"format_version", "fence", "lease_ms", "retries", "is_closed",
                                     "row_count", "removed_rows", "digest_version"});

/// Adds the value to `parameters`, and gives its name.
std::string bindCell(const TextRow::Cell& cell, Parameters& parameters) {
  const auto& [column, value] = cell;
  if (std::ranges::count(kNumberColumns, column) == 0) {
    parameters.push_back(text(value));
  } else {
    parameters.push_back(value ? number(std::stoll(*value)) : number(std::nullopt));
  }
  return fmt::format("@p{}", parameters.size());
}

/// `[a] = @p1`, and so on.
std::string equations(const TextRow& values, std::string_view separator, Parameters& parameters) {
  std::string list;
  for (const TextRow::Cell& cell : values.cells())
    appendItem(list, quoteName(cell.first) + " = " + bindCell(cell, parameters), separator);
  return list;
}

/// `rest` ends the SELECT that gives the row, and has the values of `moreColumns`. The run's key is @p1.
void insertRow(Link& link, std::string_view table, const TextRow& row, std::string_view moreColumns,
               std::string_view rest) {
  std::string columns;
  std::string values;
  Parameters parameters;
  for (const TextRow::Cell& cell : row.cells()) {
    appendItem(columns, quoteName(cell.first));
    appendItem(values, bindCell(cell, parameters));
  }
  link.execute(
      fmt::format("INSERT INTO waybill.{} ({}, {}) SELECT {}, {}", table, columns, moreColumns, values, rest),
      parameters);
}

TextRow findJournalTables(Link& link) {
  return link.queryRow(
      "SELECT OBJECT_ID('waybill.runs') AS [runs], OBJECT_ID('waybill.receipts') AS [receipts]");
}

}  // namespace

bool journalTablesExist(Link& link) {
  const TextRow tables = findJournalTables(link);
  return !tables.isNull("runs") && !tables.isNull("receipts");
}

void createJournalTables(Link& link) {
  ensureSchema(link, kOwnSchema);
  link.execute("BEGIN TRANSACTION");
  link.lock("waybill:journal", LockOwner::Transaction, link.lockTimeout(),
            "another run that is creating the journal");
  const TextRow tables = findJournalTables(link);
  if (tables.isNull("runs")) {
    // It has no second index, through which a read could deadlock with an update. Pruning keeps it small.
    link.execute(fmt::format(
        "CREATE TABLE waybill.runs ({}, job_hash nvarchar(32) NOT NULL, state nvarchar(20) NOT NULL, fence "
        "bigint NOT NULL, owner nvarchar(400) NOT NULL, lease_ms bigint NOT NULL, retries bigint NOT NULL, "
        "is_closed int NOT NULL, started_at datetime2(6) NOT NULL, heartbeat_at datetime2(6) NOT NULL, error "
        "nvarchar(max) NULL, evidence nvarchar(max) NULL)",
        kCommonDefinitions));
  }
  if (tables.isNull("receipts")) {
    link.execute(
        fmt::format("CREATE TABLE waybill.receipts ({}, source nvarchar(1000) NOT NULL, row_count bigint NOT "
                    "NULL, removed_rows bigint NULL, digest nvarchar(32) NULL, digest_version int NOT NULL, "
                    "snapshot_at datetime2(6) NOT NULL, published_at datetime2(6) NOT NULL)",
                    kCommonDefinitions));
    link.execute("CREATE INDEX receipts_by_run_id ON waybill.receipts (run_id, target_table)");
  }
  link.execute("COMMIT TRANSACTION");
}

void insertRun(Link& link, const TextRow& row) {
  insertRow(link, "runs", row, "[started_at], [heartbeat_at]", "SYSUTCDATETIME(), SYSUTCDATETIME()");
}

std::vector<TextRow> selectRuns(Link& link, const TextRow& values, size_t limit) {
  Parameters parameters;
  const std::string sql = fmt::format(
      "SELECT {}{}, [job_hash], [state], [fence], [owner], [lease_ms], [retries], [is_closed], [started_at], "
      "[heartbeat_at], [error], SYSUTCDATETIME() AS [read_at] FROM waybill.runs WHERE {} ORDER BY "
      "[started_at] DESC",
      limit == 0 ? "" : fmt::format("TOP ({}) ", limit), kCommonColumns,
      equations(values, " AND ", parameters));
  return link.query(sql, parameters);
}

void pruneRuns(Link& link, const TableName& target, std::chrono::hours age) {
  link.execute(
      "DELETE FROM waybill.runs WHERE [target_schema] = @p1 AND [target_table] = @p2 AND [is_closed] = 1 AND "
      "[started_at] < DATEADD(hour, @p3, SYSUTCDATETIME())",
      {text(target.schema), text(target.name), integer(-static_cast<int32_t>(age.count()))});
}

void insertReceipt(Link& link, const TextRow& row) {
  insertRow(link, "receipts", row, "[snapshot_at], [published_at]",
            "[started_at], SYSUTCDATETIME() FROM waybill.runs WHERE [run_key] = @p1");
}

std::vector<TextRow> selectReceipts(Link& link, const TextRow& values) {
  Parameters parameters;
  const std::string sql = fmt::format(
      "SELECT {}, [source], [row_count], [removed_rows], [digest], [digest_version], [snapshot_at], "
      "[published_at] FROM waybill.receipts WHERE {}",
      kCommonColumns, equations(values, " AND ", parameters));
  return link.query(sql, parameters);
}

std::string fencedUpdateSql(const RunRecord& run, const TextRow& values, std::span<const RunState> states,
                            Parameters& parameters) {
  std::string assignments = equations(values, ", ", parameters);
  appendItem(assignments, "[heartbeat_at] = SYSUTCDATETIME()");
  std::string condition = "[run_key] = " + bindCell({"run_key", run.key}, parameters);
  condition += " AND [fence] = " + bindCell({"fence", std::to_string(run.fence)}, parameters);
  std::string allowed;
  for (const RunState state : states)
    appendItem(allowed, bindCell({"state", std::string(nameOf(state))}, parameters));
  if (!allowed.empty()) condition += fmt::format(" AND [state] IN ({})", allowed);
  return fmt::format("UPDATE waybill.runs SET {} WHERE {}", assignments, condition);
}

bool updateFenced(Link& link, const RunRecord& run, const TextRow& values, std::span<const RunState> states) {
  Parameters parameters;
  const std::string sql = fencedUpdateSql(run, values, states, parameters);
  return link.execute(sql, parameters) == 1;
}

}  // namespace waybill::mssql
