#include "mssql/journal_tables.h"

#include <fmt/core.h>

#include "core/error.h"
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
    "run_key, format_version, target_schema, target_table, run_id, job, window_column, window_start, "
    "window_end, time_zone";
constexpr std::string_view kCommonValues = "@p1, @p2, @p3, @p4, @p5, @p6, @p7, @p8, @p9, @p10";

Parameters commonParameters(const std::string& key, const TableName& target, const std::string& runId,
                            const std::string& job, const Scope& scope, const Parameters& rest) {
  Parameters parameters{
      text(key), number(kJournalFormat), text(target.schema), text(target.name), text(runId), text(job)};
  if (const auto& window = scope.window) {
    parameters.insert(parameters.end(), {text(window->column), text(formatInstant(window->start)),
                                         text(formatInstant(window->end))});
  } else {
    parameters.insert(parameters.end(), 3, text(std::nullopt));
  }
  parameters.push_back(text(scope.timeZone));
  parameters.insert(parameters.end(), rest.begin(), rest.end());
  return parameters;
}

TextRow findJournalTables(Link& link) {
  return link.queryRow("SELECT OBJECT_ID('waybill.runs') AS runs, OBJECT_ID('waybill.receipts') AS receipts");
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

void insertRun(Link& link, const TableName& target, const RunRecord& run) {
  link.execute(fmt::format("INSERT INTO waybill.runs ({}, job_hash, state, fence, owner, lease_ms, retries, "
                           "is_closed, started_at, heartbeat_at) VALUES ({}, @p11, @p12, @p13, @p14, @p15, "
                           "0, 0, SYSUTCDATETIME(), SYSUTCDATETIME())",
                           kCommonColumns, kCommonValues),
               commonParameters(run.key, target, run.runId, run.job, run.scope,
                                {text(run.jobHash), text(nameOf(run.state)), number(run.fence),
                                 text(run.owner), number(run.lease.count())}));
}

std::vector<RunRecord> selectRuns(Link& link, std::string_view top, std::string_view condition,
                                  const Parameters& parameters) {
  std::vector<RunRecord> runs;
  for (const TextRow& row :
       link.query(fmt::format("SELECT {} {}, job_hash, state, fence, owner, lease_ms, retries, is_closed, "
                              "started_at, heartbeat_at, error, SYSUTCDATETIME() AS read_at FROM "
                              "waybill.runs WHERE {} ORDER BY started_at DESC",
                              top, kCommonColumns, condition),
                  parameters)) {
    runs.push_back(runFrom(row));
  }
  return runs;
}

void insertReceipt(Link& link, const TableName& target, const Receipt& receipt) {
  link.execute(fmt::format("INSERT INTO waybill.receipts ({}, source, row_count, removed_rows, digest, "
                           "digest_version, snapshot_at, published_at) SELECT {}, @p11, @p12, @p13, @p14, "
                           "@p15, started_at, SYSUTCDATETIME() FROM waybill.runs WHERE run_key = @p1",
                           kCommonColumns, kCommonValues),
               commonParameters(receipt.runKey, target, receipt.runId, receipt.job, receipt.scope,
                                {text(receipt.source), number(receipt.rows), number(receipt.removedRows),
                                 receipt.digest.empty() ? text(std::nullopt) : text(receipt.digest),
                                 number(receipt.digestVersion)}));
}

std::vector<Receipt> selectReceipts(Link& link, std::string_view condition, const Parameters& parameters) {
  std::vector<Receipt> receipts;
  for (const TextRow& row :
       link.query(fmt::format("SELECT {}, source, row_count, removed_rows, digest, digest_version, "
                              "snapshot_at, published_at FROM waybill.receipts WHERE {}",
                              kCommonColumns, condition),
                  parameters)) {
    receipts.push_back(receiptFrom(row));
  }
  return receipts;
}

std::string fencedUpdateSql(std::string_view assignments, std::string_view condition) {
  return fmt::format(
      "UPDATE waybill.runs SET heartbeat_at = SYSUTCDATETIME(){}{} WHERE run_key = @p1 AND fence = @p2{}{}",
      assignments.empty() ? "" : ", ", assignments, condition.empty() ? "" : " AND ", condition);
}

bool updateFenced(Link& link, const RunRecord& run, std::string_view assignments, std::string_view condition,
                  const Parameters& parameters) {
  Parameters all{text(run.key), number(run.fence)};
  all.insert(all.end(), parameters.begin(), parameters.end());
  return link.execute(fencedUpdateSql(assignments, condition), all) == 1;
}

}  // namespace waybill::mssql
