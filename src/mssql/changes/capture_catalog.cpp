#include "mssql/changes/capture_catalog.h"

#include <fmt/core.h>

#include "mssql/changes/table_reader.h"
#include "mssql/sql.h"

namespace waybill::mssql::changes {
namespace {

enum Result : size_t { kLast, kCommitTime, kInstances, kColumns, kAlterations, kResults };

constexpr std::string_view kCaptureState =
    "SELECT TOP 1 start_lsn FROM cdc.lsn_time_mapping ORDER BY start_lsn DESC; "
    "SELECT tran_end_time FROM cdc.lsn_time_mapping WHERE start_lsn = @p2; "
    "SELECT object_id, CAST(capture_instance AS nvarchar(128)) AS name, start_lsn, create_date FROM "
    "cdc.change_tables WHERE source_object_id = @p1 ORDER BY create_date, object_id; "
    "SELECT c.object_id, CAST(c.column_name AS nvarchar(128)) AS name, c.column_id, c.column_ordinal FROM "
    "cdc.captured_columns c JOIN cdc.change_tables t ON t.object_id = c.object_id WHERE t.source_object_id = "
    "@p1 ORDER BY c.column_ordinal; "
    "SELECT h.object_id, h.ddl_lsn, h.ddl_command, h.required_column_update FROM cdc.ddl_history h JOIN "
    "cdc.change_tables t ON t.object_id = h.object_id WHERE t.source_object_id = @p1 AND h.ddl_lsn > @p2 "
    "ORDER BY h.ddl_lsn";

}  // namespace

CaptureState readCaptureState(Link& link, int32_t table, Lsn after) {
  const Results results = link.queryAll(fmt::format("{}; {}", kCaptureState, kRecoveryFork),
                                        {integer(table), lsnParameter(after)});
  CaptureState state{.fork = forkIn(results, kResults)};
  for (const TextRow& row : results.at(kLast)) state.last = lsnOfBytes(row.text("start_lsn"));
  for (const TextRow& row : results.at(kCommitTime)) state.commitTime = row.text("tran_end_time");
  for (const TextRow& row : results.at(kInstances)) {
    const std::string id = row.text("object_id");
    CaptureInstance& instance = state.instances.emplace_back(
        CaptureInstance{row.text("name"), fmt::format("{} {}", id, row.text("create_date")),
                        lsnOfBytes(row.text("start_lsn"))});
    for (const TextRow& column : results.at(kColumns)) {
      if (column.text("object_id") != id) continue;
      instance.columns.push_back({column.text("name"), column.number("column_id"),
                                  static_cast<size_t>(column.number("column_ordinal"))});
    }
    for (const TextRow& change : results.at(kAlterations)) {
      if (change.text("object_id") != id) continue;
      instance.alterations.push_back({lsnOfBytes(change.text("ddl_lsn")), change.text("ddl_command"),
                                      change.flag("required_column_update")});
    }
  }
  return state;
}

std::optional<Instant> findCommitFrom(Link& link, Lsn lsn) {
  const std::vector<TextRow> rows = link.query(
      "SELECT TOP 1 tran_end_time FROM cdc.lsn_time_mapping WHERE start_lsn >= @p1 AND tran_end_time IS NOT "
      "NULL ORDER BY start_lsn",
      {lsnParameter(lsn)});
  return rows.empty() ? std::nullopt : std::optional(rows[0].time("tran_end_time"));
}

std::optional<Obstacle> findObstacleToCapture(Link& link) {
  const TextRow row = link.queryRow(
      "SELECT is_cdc_enabled, CAST(USER_NAME() AS nvarchar(128)) AS user_name, "
      "OBJECT_ID('cdc.change_tables') AS id, HAS_PERMS_BY_NAME('cdc.change_tables', 'OBJECT', 'SELECT') AS "
      "may_select FROM sys.databases WHERE name = DB_NAME()");
  if (!row.isNull("id") && row.flag("may_select")) return std::nullopt;
  const std::string& database = link.connection().server().database;
  if (row.flag("is_cdc_enabled")) {
    return Obstacle{fmt::format("this login may not read the change tables of database {}", database),
                    fmt::format("GRANT SELECT ON SCHEMA::cdc TO {};", quoteName(row.text("user_name")))};
  }
  return Obstacle{fmt::format("change data capture is not enabled in database {}", database),
                  fmt::format("USE {}; EXEC sys.sp_cdc_enable_db;", quoteName(database)), true};
}

std::string enablingSql(const TableName& table, const std::string& instance) {
  return fmt::format(
      "EXEC sys.sp_cdc_enable_table @source_schema = {}, @source_name = {}, @role_name = NULL{};",
      shownLiteral(table.schema), shownLiteral(table.name),
      instance.empty() ? "" : ", @capture_instance = " + shownLiteral(instance));
}

}  // namespace waybill::mssql::changes
