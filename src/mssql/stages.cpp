#include "mssql/stages.h"

#include <fmt/core.h>

#include <array>

#include "core/unicode.h"
#include "mssql/journal_tables.h"
#include "mssql/row_decoder.h"
#include "mssql/row_encoder.h"
#include "mssql/sql.h"
#include "mssql/tds/server_error.h"

namespace waybill::mssql {

bool Stages::create(Link& definer, uint32_t stage) {
  std::string columns;
  for (const Layout::Staged& column : layout_.staged)
    appendItem(columns, fmt::format("{} {} NULL", quoteName(column.name), column.type().declaration()));
  const std::string table = stageTable(run_.key, stage);
  // Holding the run's row until the table exists keeps a takeover from missing it when it cleans up.
  // All is one request, so that a process which is paused cannot go on holding the row.
  Parameters parameters{text(table)};
  const std::string sql = fmt::format(
      "DECLARE @owned int; BEGIN TRANSACTION; {}; SET @owned = @@ROWCOUNT; IF @owned = 1 AND OBJECT_ID(@p1) "
      "IS NULL CREATE TABLE {} ({}); COMMIT TRANSACTION; IF @owned = 1 {}",
      fencedUpdateSql(run_, {}, std::array{RunState::Staging}, parameters), table, columns, noRowsSql(stage));
  std::optional<std::vector<tds::ColumnInfo>> created = definer.connection().describeIfAny(sql, parameters);
  if (!created) return false;
  setWireColumns(std::move(*created));
  return true;
}

std::string Stages::noRowsSql(uint32_t stage) const {
  return fmt::format("SELECT TOP 0 {} FROM {}", layout_.stagedNames(), stageTable(run_.key, stage));
}

void Stages::setWireColumns(std::vector<tds::ColumnInfo> columns) {
  wireColumns_ = std::move(columns);
  for (tds::ColumnInfo& column : wireColumns_) {
    if (column.type.id == tds::TypeId::DecimalN || column.type.id == tds::TypeId::NumericN)
      column.type.maxLength = kDecimalBytes;
  }
}

uint64_t Stages::append(uint32_t stage, std::string_view rows) {
  const std::string table = stageTable(run_.key, stage);
  if (wireColumns_.empty()) setWireColumns(link_.connection().describe(noRowsSql(stage)));
  // The server decodes varchar by the collation in this text, so the database's is spelled out too.
  std::string columns;
  for (const Layout::Staged& column : layout_.staged) {
    SqlType type = column.type();
    if (type.usesCodePage() && type.collation.empty()) type.collation = layout_.database.collation;
    appendItem(columns, fmt::format("{} {}", quoteName(column.name), type.declaration()));
  }
  return link_.connection().bulkLoad(
      fmt::format("INSERT BULK {} ({}) WITH (TABLOCK, KEEP_NULLS)", table, columns), wireColumns_, rows,
      layout_.database.dialect == Dialect::Babelfish ? tds::BulkEnd::WithinItsPacket : tds::BulkEnd::Whole);
}

void Stages::checkParsedColumns(uint32_t stage) {
  for (const Layout::Staged& column : layout_.staged) {
    if (!isParsedByServer(column.target)) continue;
    const auto refuse = [&](const std::string& why) {
      const std::string_view form = textFormOf(column.target);
      throw Error(
          ErrorKind::Value,
          fmt::format("column {} of target {} is {}: {}; correct the text{}, or load it into nvarchar(max)",
                      column.name, layout_.table.describe(), column.target.declaration(), why,
                      form.empty() ? "" : fmt::format(" (such as `{}`)", form)));
    };
    const std::string name = quoteName(column.name);
    std::vector<TextRow> changed;
    try {
      changed = link_.query(
          fmt::format("SELECT TOP (1) sent, {0} AS kept FROM (SELECT {1} AS sent, {2} AS parsed FROM {3}) AS "
                      "staged WHERE CAST(sent AS varbinary(max)) <> CAST({0} AS varbinary(max))",
                      toCarrier(column.target, "parsed"), name, fromCarrier(column.target, name),
                      stageTable(run_.key, stage)));
    } catch (const tds::ServerError& error) {
      if (error.kind() != ErrorKind::Failed) throw;
      refuse(error.what());
    }
    if (changed.empty()) continue;
    refuse(fmt::format("the value {} would be stored as {}", quoteForMessage(changed[0].text("sent")),
                       quoteForMessage(changed[0].text("kept"))));
  }
}

uint64_t Stages::countRows(uint32_t stage) {
  checkParsedColumns(stage);
  return link_.queryRow("SELECT COUNT_BIG(*) AS [row_count] FROM " + stageTable(run_.key, stage))
      .number("row_count");
}

uint64_t Stages::readBack(uint32_t stage, const std::function<void(const Batch&)>& onBatch) {
  checkParsedColumns(stage);
  RowDecoder decoder(layout_.stagedValues());
  const std::string sql =
      fmt::format("SELECT {} FROM {} WITH (TABLOCK)", layout_.stagedNames(), stageTable(run_.key, stage));
  const auto onRows = [&](const tds::RowBlock& block) { onBatch(decoder.decode(block)); };
  return link_.connection().execute(sql, {}, onRows).rowCount.value_or(0);
}

void dropStages(Link& link, const std::string& runKey, std::chrono::milliseconds lockWait) {
  std::string tables;
  for (const TextRow& row : link.query("SELECT CAST([name] AS nvarchar(128)) AS [name] FROM sys.tables WITH "
                                       "(NOLOCK) WHERE [schema_id] = SCHEMA_ID(@p1) AND [name] LIKE @p2",
                                       {text(kOwnSchema), text(stagePattern(runKey))})) {
    appendItem(tables, quoteTable({std::string(kOwnSchema), row.text("name")}));
  }
  if (!tables.empty()) link.executeWithin(lockWait, "DROP TABLE IF EXISTS " + tables);
}

std::string unionOfStages(const std::string& runKey, std::span<const uint32_t> stages,
                          const std::string& columns) {
  std::string selects;
  for (const uint32_t stage : stages) {
    appendItem(selects, fmt::format("SELECT {} FROM {}", columns, stageTable(runKey, stage)), " UNION ALL ");
  }
  return fmt::format("({}) AS [staged]", selects);
}

}  // namespace waybill::mssql
