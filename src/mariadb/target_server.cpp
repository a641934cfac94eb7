#include "mariadb/target_server.h"

#include <map>

namespace waybill::mariadb {

Grants readGrants(Connection& connection) {
  std::vector<std::string> lines;
  for (const TextRow& row : connection.query("SET STATEMENT sql_quote_show_create = 1 FOR SHOW GRANTS"))
    lines.push_back(row.first().value_or(""));
  return Grants(lines);
}

TargetSettings readSettings(Connection& connection) {
  // Not every version and build has all of these.
  std::map<std::string, std::string> variables;
  for (const TextRow& row :
       connection.query("SHOW GLOBAL VARIABLES WHERE Variable_name IN ('read_only', 'wsrep_on', "
                        "'local_infile', "
                        "'innodb_flush_log_at_trx_commit', 'innodb_force_primary_key', "
                        "'innodb_snapshot_isolation', 'columnstore_use_import_for_batchinsert')")) {
    variables[row.text("Variable_name")] = row.text("Value");
  }
  const TextRow others =
      connection.queryRow("SELECT @@innodb_page_size AS page, COLLATION(CONVERT('' USING utf8mb4)) AS utf8");
  const std::string& flush = variables["innodb_flush_log_at_trx_commit"];
  return {.version = connection.facts().versionNumber,
          .readOnly = variables["read_only"] != "OFF",
          .galera = variables["wsrep_on"] == "ON",
          .localInfile = variables["local_infile"] == "ON",
          .flushesAtCommit = flush != "0" && flush != "2",
          .forcesPrimaryKeys = variables["innodb_force_primary_key"] == "ON",
          .hasSnapshotIsolation = variables.contains("innodb_snapshot_isolation"),
          .hasColumnStore = variables.contains("columnstore_use_import_for_batchinsert"),
          .pageBytes = static_cast<uint32_t>(others.number("page")),
          .utf8Collation = others.text("utf8"),
          .grants = readGrants(connection)};
}

const TargetSettings& TargetServer::settings(Connection& connection) {
  const std::lock_guard lock(mutex_);
  if (!settings_) settings_ = readSettings(connection);
  return *settings_;
}

}  // namespace waybill::mariadb
