#include "mariadb/journal_tables.h"

#include <fmt/core.h>
#include <mysqld_error.h>

#include <algorithm>
#include <array>

#include "core/text_list.h"
#include "mariadb/sql.h"
#include "ports/journal_row.h"

namespace waybill::mariadb {
namespace {

constexpr std::string_view kCommonDefinitions =
    "run_key varchar(32) NOT NULL PRIMARY KEY, format_version int NOT NULL, target_schema varchar(64) NOT "
    "NULL, target_table varchar(64) NOT NULL, run_id varchar(250) NOT NULL, job text NOT NULL, window_column "
    "varchar(64) NULL, window_start varchar(40) NULL, window_end varchar(40) NULL, time_zone varchar(100) "
    "NOT "
    "NULL";

Parameter parameterOf(const std::optional<std::string>& value) {
  return value ? Parameter(*value) : Parameter(std::nullopt);
}

/// `a = ?, b = ?`, with the values added to `parameters`.
std::string equations(const TextRow& values, std::string_view separator, Parameters& parameters) {
  std::string list;
  for (const auto& [column, value] : values.cells()) {
    appendItem(list, column + " = ?", separator);
    parameters.push_back(parameterOf(value));
  }
  return list;
}

}  // namespace

std::vector<std::string> ownTablesNamed(Connection& connection, const std::string& prefix) {
  std::vector<std::string> names;
  for (const TextRow& row : connection.query(fmt::format(
           "SELECT table_name AS name FROM information_schema.tables WHERE table_schema = {} AND table_name "
           "LIKE {}",
           quoteText(kOwnSchema), quoteText(prefix + "%")))) {
    if (row.text("name").starts_with(prefix)) names.push_back(row.text("name"));
  }
  return names;
}

bool tableExists(Connection& connection, const TableName& table) {
  return !connection
              .query("SELECT 1 FROM information_schema.tables WHERE table_schema = ? AND table_name = ?",
                     {table.schema, table.name})
              .empty();
}

bool journalTablesExist(Connection& connection) {
  const std::vector<std::string> names = ownTablesNamed(connection, "r");
  return std::ranges::count(names, "runs") != 0 && std::ranges::count(names, "receipts") != 0;
}

void createJournalTables(Connection& connection) {
  connection.execute("CREATE DATABASE IF NOT EXISTS waybill CHARACTER SET utf8mb4");
  connection.execute(fmt::format(
      "CREATE TABLE IF NOT EXISTS waybill.runs ({}, job_hash varchar(32) NOT NULL, state varchar(20) NOT "
      "NULL, "
      "fence bigint NOT NULL, owner varchar(400) NOT NULL, lease_ms bigint NOT NULL, retries bigint NOT "
      "NULL, "
      "is_closed int NOT NULL, started_at datetime(6) NOT NULL, heartbeat_at datetime(6) NOT NULL, error "
      "longtext NULL, evidence longtext NULL, pending_receipt text NULL, KEY by_target (target_schema, "
      "target_table)) {}",
      kCommonDefinitions, kOwnTableOptions));
  connection.execute(fmt::format(
      "CREATE TABLE IF NOT EXISTS waybill.receipts ({}, source text NOT NULL, row_count bigint NOT NULL, "
      "removed_rows bigint NULL, digest varchar(32) NULL, digest_version int NOT NULL, snapshot_at "
      "datetime(6) "
      "NOT NULL, published_at datetime(6) NOT NULL, KEY by_run_id (target_table, run_id(100))) {}",
      kCommonDefinitions, kOwnTableOptions));
}

std::vector<TextRow> selectRunRows(Connection& connection, const TextRow& values, size_t limit) {
  Parameters parameters;
  const std::string sql = fmt::format(
      "SELECT {}, job_hash, state, fence, owner, lease_ms, retries, is_closed, started_at, heartbeat_at, "
      "error, UTC_TIMESTAMP(6) AS read_at FROM waybill.runs WHERE {} ORDER BY started_at DESC{}",
      kCommonColumns, equations(values, " AND ", parameters),
      limit == 0 ? "" : fmt::format(" LIMIT {}", limit));
  return connection.query(sql, parameters);
}

std::vector<TextRow> selectReceiptRows(Connection& connection, const TextRow& values) {
  Parameters parameters;
  const std::string sql = "SELECT * FROM waybill.receipts WHERE " + equations(values, " AND ", parameters);
  return connection.query(sql, parameters);
}

void insertRunRow(Connection& connection, const TextRow& row) {
  Parameters parameters;
  const std::string sql = fmt::format(
      "INSERT INTO waybill.runs SET {}, started_at = UTC_TIMESTAMP(6), heartbeat_at = UTC_TIMESTAMP(6)",
      equations(row, ", ", parameters));
  connection.execute(sql, parameters);
}

bool updateRunRow(Connection& connection, const RunRecord& run, const TextRow& values,
                  std::span<const RunState> states) {
  Parameters parameters;
  std::string sql = fmt::format(
      "UPDATE waybill.runs SET heartbeat_at = UTC_TIMESTAMP(6), {} WHERE run_key = ? AND fence = ? AND "
      "pending_receipt IS NULL",
      equations(values, ", ", parameters));
  parameters.insert(parameters.end(), {run.key, run.fence});
  std::string names;
  for (const RunState state : states) appendItem(names, quoteText(nameOf(state)));
  if (!names.empty()) sql += fmt::format(" AND state IN ({})", names);
  return connection.execute(sql, parameters).rows == 1;
}

bool createFenced(Connection& connection, const RunRecord& run, RunState state, const std::string& table,
                  const std::string& create) {
  // DDL cannot hold the run's row, so the fence is read before and after it. All is one request, so that
  // a process which is paused or killed cannot stop in between.
  const std::string check = fmt::format(
      "SELECT COUNT(*) INTO owned FROM waybill.runs WHERE run_key = {} AND fence = {} AND state = {}",
      quoteText(run.key), run.fence, quoteText(nameOf(state)));
  try {
    connection.execute(fmt::format(
        "BEGIN NOT ATOMIC DECLARE owned INT; {0}; IF owned THEN {1}; {0}; IF NOT owned THEN DROP TABLE IF "
        "EXISTS {2}; END IF; END IF; IF NOT owned THEN SIGNAL SQLSTATE '45000'; END IF; END",
        check, create, table));
  } catch (const ServerError& error) {
    if (error.number() != ER_SIGNAL_EXCEPTION) throw;
    return false;
  }
  return true;
}

bool recordReceipt(Connection& connection, const TableName& target, const RunRecord& run,
                   const Receipt& receipt) {
  TextRow published;
  published.add("state", std::string(nameOf(RunState::Published)));
  if (!updateRunRow(connection, run, published, std::array{RunState::Publishing})) return false;
  Parameters parameters;
  const std::string sql = fmt::format(
      "INSERT INTO waybill.receipts SET {}, published_at = UTC_TIMESTAMP(6), snapshot_at = (SELECT "
      "started_at "
      "FROM waybill.runs WHERE run_key = ?)",
      equations(rowOf(target, receipt), ", ", parameters));
  parameters.emplace_back(run.key);
  connection.execute(sql, parameters);
  return true;
}

}  // namespace waybill::mariadb
