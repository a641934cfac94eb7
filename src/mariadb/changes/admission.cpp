#include "mariadb/changes/admission.h"

#include <fmt/core.h>

#include <algorithm>

#include "mariadb/snapshot.h"
#include "mariadb/source.h"
#include "mariadb/sql.h"
#include "mariadb/statements/behaviour.h"
#include "mariadb/target_column.h"
#include "mariadb/target_server.h"

namespace waybill::mariadb {
namespace {

using binlog::Definition;
using binlog::GtidState;

/// Without its names and strings.
std::string keywordsOf(std::string_view sql) {
  std::string keywords;
  char quote = 0;
  for (size_t at = 0; at < sql.size(); ++at) {
    if (quote == 0 && (sql[at] == '`' || sql[at] == '\'')) {
      quote = sql[at];
    } else if (quote == 0) {
      keywords += sql[at];
    } else if (sql[at] == quote) {
      quote = 0;
    } else if (quote == '\'' && sql[at] == '\\') {
      ++at;
    }
  }
  return keywords;
}

/// The catalog hides foreign keys from a user who may only select. Empty if there is none that acts.
std::string_view cascadeOf(Connection& connection, const std::string& table) {
  const std::string keywords =
      keywordsOf(connection.queryRow("SHOW CREATE TABLE " + table).text("Create Table"));
  for (const std::string_view action : {"ON DELETE CASCADE", "ON DELETE SET NULL", "ON DELETE SET DEFAULT",
                                        "ON UPDATE CASCADE", "ON UPDATE SET NULL", "ON UPDATE SET DEFAULT"}) {
    if (keywords.find(action) != std::string::npos) return action;
  }
  return {};
}

/// Continues a sentence that starts with the table. Empty if its changes are all in the log.
std::string objectionTo(Connection& connection, const CatalogTable& table) {
  const std::string quoted = quoteTable(table.name);
  if (table.isView) return "is a view, whose changes are not logged; replicate its tables";
  if (table.isSequence) return "is a sequence; leave it out";
  if (table.systemVersioned)
    return "is system-versioned, which waybill cannot follow; leave it out, and use `waybill copy` for it";
  if (table.engine != "InnoDB") {
    return fmt::format(
        "has the engine {}, so no snapshot of it matches a position in the binary log; leave it out, or run "
        "ALTER TABLE {} ENGINE = InnoDB",
        table.engine, quoted);
  }
  for (const CatalogColumn& column : table.columns) {
    if (!column.dataType)
      return fmt::format("has column {} of the unknown type {}; leave it out", column.name,
                         column.declaredType);
  }
  try {
    touchTable(connection, quoted);
    if (const std::string_view action = cascadeOf(connection, quoted); !action.empty()) {
      return fmt::format(
          "has a foreign key with {}, whose effects the binary log leaves out; leave the table out, or "
          "declare the key with RESTRICT",
          action);
    }
  } catch (const ServerError& error) {
    if (!error.isDenial()) throw;
    return "may not be read in full: " + readGrants(connection).missing({"SELECT"}, table.name);
  }
  return {};
}

/// The catalog shows `?` for what utf8mb3 lacks. A variable of the column's type knows better.
void correctLabels(Connection& connection, const TableName& table, CatalogColumn& column) {
  DataType& type = column.dataType.value();
  const bool isBinary = type.charset == "binary";
  for (size_t i = 0; i < type.labels.size(); ++i) {
    if (!isBinary && type.labels[i].find('?') == std::string::npos) continue;
    connection.execute(fmt::format(
        "BEGIN NOT ATOMIC DECLARE label TYPE OF {}.{} DEFAULT {}; SET @waybill_label = CAST({} AS BINARY); "
        "END",
        quoteTable(table), quoteName(column.name), type.family == Family::Set ? uint64_t{1} << i : i + 1,
        isBinary ? "label" : "CONVERT(label USING utf8mb4)"));
    type.labels[i] = connection.queryRow("SELECT @waybill_label AS label").text("label");
  }
}

}  // namespace

void checkReplicaLogs(Connection& connection, Problems& problems) {
  const TextRow row = connection.queryRow(
      "SELECT @@log_slave_updates AS logs, @@gtid_slave_pos AS applied, @@gtid_binlog_pos AS logged");
  if (row.flag("logs")) return;
  const auto isOn = [&](std::string_view sql, std::string_view off) {
    const std::vector<TextRow> rows = connection.query(sql);
    return !rows.empty() && rows[0].text("Value") != off;
  };
  if (GtidState::parse(row.text("applied")).exceeds(GtidState::parse(row.text("logged"))) ||
      isOn("SHOW GLOBAL STATUS LIKE 'Slaves\\_running'", "0") ||
      isOn("SHOW VARIABLES LIKE 'wsrep\\_on'", "OFF")) {
    problems.add(
        fmt::format("{} is a replica or a Galera node, and does not log what it gets from other servers; put "
                    "`log_slave_updates` in its configuration and restart it, then pass --resnapshot",
                    connection.endpoint().describe()));
  }
}

std::string adviceOnFormat(Connection& connection) {
  const std::string format = connection.queryRow("SELECT @@GLOBAL.binlog_format AS format").text("format");
  if (format == "ROW") return {};
  const std::string grant = readGrants(connection).missing({"TRIGGER"}, {});
  return fmt::format(
      "{} logs statements (binlog_format is {}), which only a mirror in InnoDB can replay; for any other "
      "target, first SET GLOBAL binlog_format = ROW, put that in its configuration, and let its writers "
      "connect again{}",
      connection.endpoint().describe(), format,
      grant.empty() ? "" : ". To replay statements, the user must see triggers: " + grant);
}

void admitServer(const ServerLog& log, Problems& problems) {
  const Lease session = log.session();
  const Endpoint& endpoint = session->endpoint();
  const Grants grants = readGrants(*session);
  if (const std::string grant = grants.missing({"REPLICATION SLAVE", "BINLOG MONITOR"}, {}); !grant.empty())
    problems.add(fmt::format("user {} may not read the binary log: {}", endpoint.user, grant));
  const TextRow row = session->queryRow("SELECT @@log_bin AS logs, @@GLOBAL.binlog_row_image AS image");
  if (row.text("image") != "FULL") {
    problems.add(
        fmt::format("{} logs only part of each row (binlog_row_image is {}): SET GLOBAL binlog_row_image = "
                    "FULL, put that "
                    "in its configuration, and let its writers connect again",
                    endpoint.describe(), row.text("image")));
  }
  checkReplicaLogs(*session, problems);
  try {
    log.end();
  } catch (const ServerError& error) {
    if (!error.isDenial()) throw;
    if (!row.flag("logs"))
      problems.add(
          fmt::format("{} keeps no binary log; put `log_bin` in its configuration", endpoint.describe()));
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::Usage) throw;
    problems.add(error.what());
  }
}

std::optional<Definition> readDefinition(Connection& connection, const TableName& name, Problems& problems) {
  const std::optional<CatalogTable> table = findTable(connection, name);
  if (!table) return std::nullopt;
  if (const std::string objection = objectionTo(connection, *table); !objection.empty()) {
    problems.add(fmt::format("source {} {}", table->name.describe(), objection));
    return std::nullopt;
  }
  Definition definition{table->columns};
  const std::vector<SourceColumn> described =
      sourceColumnsOf(connection, table->columns, quoteTable(table->name));
  for (size_t i = 0; i < described.size(); ++i) {
    CatalogColumn& column = definition.columns[i];
    column.declaredType = described[i].declaredType;
    correctLabels(connection, table->name, column);
  }
  readBehaviour(connection, *table, definition);
  return definition;
}

SourceTable sourceTableOf(const TableName& name, const Definition& definition, const SessionFacts& server) {
  SourceTable table{
      .name = name.describe(), .serverVersion = server.version, .design = {.key = definition.key()}};
  table.design.nativeDefinition = nativeDefinitionOf(definition);
  table.design.keyIsUnique = !table.design.key.empty();
  for (const CatalogColumn& column : definition.columns) {
    const bool isKey = std::ranges::count(table.design.key, column.name) != 0;
    // A target's labels are known only from its catalog, so it gets these as text.
    table.columns.push_back(
        {.name = column.name,
         .declaredType = hasHiddenLabels(column)
                             ? defaultDeclaration(column.values.value(), server.versionNumber)
                             : column.declaredType,
         .type = column.values,
         .onRequest = column.invisible && !isKey});
  }
  return table;
}

}  // namespace waybill::mariadb
