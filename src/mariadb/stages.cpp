#include "mariadb/stages.h"

#include <fmt/core.h>

#include "core/text_list.h"
#include "mariadb/journal_tables.h"
#include "mariadb/own_names.h"
#include "mariadb/row_encoder.h"
#include "mariadb/row_reader.h"

namespace waybill::mariadb {

bool Stages::create(uint32_t stage) {
  // Only the server can judge `partition_by`, and it should do so before the source has been read in full.
  if (stage == 0 && layout_.partitionsNewTable && !createNewTable(link_, layout_, run_, RunState::Staging))
    return false;
  std::string columns;
  for (const LoadedColumn& column : layout_.columns) appendItem(columns, column.definition());
  if (layout_.server->forcesPrimaryKeys)
    columns += fmt::format(", row_{} bigint AUTO_INCREMENT PRIMARY KEY", run_.key);
  const std::string table = stageTable(run_.key, stage);
  // A target may have been created with rows that could be too long, and its stages must not be refused.
  return createFenced(
      *link_, run_, RunState::Staging, table,
      fmt::format("SET STATEMENT innodb_strict_mode = 0 FOR CREATE TABLE IF NOT EXISTS {} ({}) {}", table,
                  columns, layout_.tableOptions(false)));
}

uint64_t Stages::append(uint32_t stage, std::string_view rows) {
  // Without a transaction the server would keep what it warned of, or the start of a file that broke off.
  link_->execute("START TRANSACTION");
  const Outcome outcome = link_->loadData(loadStatement(stageTable(run_.key, stage), layout_.columns), rows);
  link_.refuseWarnings(outcome,
                       fmt::format("target {} cannot hold a value as it is", layout_.table.describe()));
  link_->execute("COMMIT");
  return outcome.rows;
}

uint64_t Stages::countRows(uint32_t stage) {
  return link_->queryRow("SELECT COUNT(*) AS row_count FROM " + stageTable(run_.key, stage))
      .number("row_count");
}

uint64_t Stages::readBack(uint32_t stage, const std::function<void(const Batch&)>& onBatch) {
  return readLoadedColumns(link_, layout_.columns, stageTable(run_.key, stage), onBatch);
}

bool createNewTable(Link& link, const Layout& layout, const RunRecord& run, RunState state) {
  const std::string table = quoteTable(layout.newTable(run.key));
  // Without that setting, a TIMESTAMP column could get a default and change with every UPDATE. ColumnStore
  // parses the statement itself, and knows neither SET STATEMENT nor OR REPLACE.
  return createFenced(
      *link, run, state, table,
      fmt::format("SET SESSION explicit_defaults_for_timestamp = 1; DROP TABLE IF EXISTS {0}; "
                  "CREATE TABLE {0} {1}",
                  table, layout.definition));
}

uint64_t readLoadedColumns(Link& link, std::span<const LoadedColumn> columns, const std::string& from,
                           const std::function<void(const Batch&)>& onBatch) {
  RowQuery query;
  std::string list;
  for (const LoadedColumn& column : columns) {
    appendItem(list, selectExpression(quoteName(column.name), column.type));
    query.types.push_back(column.values);
  }
  query.sql = fmt::format("SELECT {} FROM {}", list, from);
  return readRows(*link, query, onBatch).rows;
}

}  // namespace waybill::mariadb
