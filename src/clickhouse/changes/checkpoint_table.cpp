#include "clickhouse/changes/checkpoint_table.h"

#include <fmt/core.h>

#include "clickhouse/changes/change_sinks.h"
#include "clickhouse/journal_tables.h"
#include "clickhouse/lasting_table.h"
#include "clickhouse/layout.h"

namespace waybill::clickhouse {
namespace {

constexpr int kFormatVersion = 1;
constexpr int kUnknownTable = 60;
constexpr int kUnknownDatabase = 81;

/// Checkpoints may be too long for a parameter, so these travel as data.
constexpr std::string_view kTextColumns =
    "table_uuid String, checkpoint String, previous_uuid String, previous_checkpoint String, proof String, "
    "stage String";

void appendRowBinary(std::string& row, std::string_view text) {
  size_t size = text.size();
  for (; size >= 0x80; size >>= 7) row += static_cast<char>(size | 0x80);
  row += static_cast<char>(size);
  row += text;
}

/// Nothing if the table is missing.
std::optional<std::vector<TextRow>> select(Link& link, Query query) {
  try {
    return link.query(std::move(query));
  } catch (const ServerError& error) {
    if (error.code() != kUnknownTable && error.code() != kUnknownDatabase) throw;
    return std::nullopt;
  }
}

}  // namespace

std::vector<std::string> listCheckpoints(ClientPool& pool, const std::string& database,
                                         const Cancellation& cancellation) {
  Link link(pool, cancellation);
  const std::optional<std::vector<TextRow>> rows = select(
      link, {"SELECT argMax(checkpoint, sequence) AS latest FROM waybill.checkpoints WHERE target_schema = "
             "{schema:String} GROUP BY target_table, stream HAVING latest != ''",
             {{"schema", database}}});
  std::vector<std::string> checkpoints;
  for (const TextRow& row : rows.value_or(std::vector<TextRow>{})) checkpoints.push_back(row.text("latest"));
  return checkpoints;
}

Query CheckpointTable::ofStream(std::string sql) const {
  return {std::move(sql),
          {{"schema", options_.table.schema}, {"table", options_.table.name}, {"stream", options_.stream}}};
}

std::optional<CheckpointEntry> CheckpointTable::read() {
  const std::optional<std::vector<TextRow>> rows = select(
      link_,
      ofStream("SELECT * FROM waybill.checkpoints WHERE target_schema = {schema:String} AND target_table = "
               "{table:String} AND stream = {stream:String} ORDER BY sequence DESC LIMIT 1"));
  if (!rows) return std::nullopt;
  if (rows->empty()) return CheckpointEntry{};
  const TextRow& row = rows->front();
  if (row.number("format_version") > kFormatVersion) {
    throw Error(ErrorKind::Usage, fmt::format("a later version of waybill keeps target {}; use that version",
                                              options_.table.describe()));
  }
  return CheckpointEntry{static_cast<uint64_t>(row.number("sequence")),
                         static_cast<uint64_t>(row.number("last_version")),
                         {row.text("table_uuid"), row.text("checkpoint")},
                         {row.text("previous_uuid"), row.text("previous_checkpoint")},
                         row.text("proof"),
                         row.text("stage")};
}

void CheckpointTable::create() {
  JournalTables(link_, options_.table).create();
  link_.execute({fmt::format(
      "CREATE TABLE IF NOT EXISTS waybill.checkpoints (target_schema String, target_table String, stream "
      "String, format_version Int32, sequence UInt64, last_version UInt64, written_at DateTime64(6, 'UTC'), "
      "{}) ENGINE = ReplacingMergeTree(sequence) ORDER BY (target_schema, target_table, stream) SETTINGS {}, "
      "index_granularity = 256, old_parts_lifetime = 30",
      kTextColumns, kDurableSettings)});
  checkDefinitionIsStored(link_, {std::string(kOwnDatabase), "checkpoints"});
}

bool CheckpointTable::write(const Claim& claim, const CheckpointEntry& entry, const std::string& targetUuid) {
  std::string condition = claim.condition();
  if (!targetUuid.empty()) {
    condition += fmt::format(
        " AND (SELECT count() FROM system.tables WHERE database = {{schema:String}} AND name = "
        "{{table:String}} AND uuid = {} AND empty(dependencies_table)) = 1",
        quoteText(targetUuid));
  }
  std::string row;
  for (const std::string* text : {&entry.next.tableUuid, &entry.next.text, &entry.previous.tableUuid,
                                  &entry.previous.text, &entry.proof, &entry.stage}) {
    appendRowBinary(row, *text);
  }
  const std::string_view data = row;
  return claim.execute(
             link_,
             ofStream(fmt::format(
                 "INSERT INTO waybill.checkpoints SELECT {{schema:String}}, {{table:String}}, "
                 "{{stream:String}}, {}, {}, {}, now64(6), * FROM input('{}') WHERE {} FORMAT RowBinary",
                 kFormatVersion, entry.sequence, entry.lastVersion, kTextColumns, condition)),
             {&data, 1}) != 0;
}

}  // namespace waybill::clickhouse
