#include "clickhouse/generation_log.h"

#include <fmt/core.h>

#include <sstream>

#include "clickhouse/lasting_table.h"
#include "clickhouse/layout.h"
#include "core/text_list.h"

namespace waybill::clickhouse {
namespace {

constexpr int kFormat = 1;

[[noreturn]] void refuseFormat(std::string_view what) {
  throw Error(ErrorKind::Failed,
              fmt::format("{} is damaged, or was written by a later waybill; upgrade waybill", what));
}

/// A count that a mark leaves out is written as -1.
WriteMark markOf(const Generation& generation) {
  std::istringstream text(generation.mark);
  WriteMark mark{generation.uuid};
  int format = 0;
  int64_t rows = 0;
  int64_t partitions = 0;
  if (!(text >> format >> mark.definitionHash >> mark.lastBlock >> rows >> partitions) || format != kFormat)
    refuseFormat("the mark of generation " + generation.uuid);
  if (rows >= 0) mark.rows = rows;
  if (partitions >= 0) mark.partitions = partitions;
  return mark;
}

}  // namespace

Generation generationOf(const WriteMark& mark) {
  const auto textOf = [](std::optional<uint64_t> count) { return count ? std::to_string(*count) : "-1"; };
  return {mark.uuid, fmt::format("{} {} {} {} {}", kFormat, mark.definitionHash, mark.lastBlock,
                                 textOf(mark.rows), textOf(mark.partitions))};
}

std::optional<std::string> divergenceOf(const Generation& expected,
                                        const std::optional<TableContents>& found) {
  return found ? markOf(expected).changeUntil(found->lastingMark()) : "dropped the table";
}

void GenerationLog::add(const GenerationRecord& record) {
  link_.execute({fmt::format(
      "CREATE TABLE IF NOT EXISTS waybill.generations (run_key String, format_version Int32, target_schema "
      "String, "
      "target_table String, run_id String, attempt String, new_uuid UUID, new_mark String, old_uuid "
      "Nullable(UUID), "
      "old_mark Nullable(String), written_at DateTime64(6, 'UTC') DEFAULT now64(6)) ENGINE = MergeTree "
      "ORDER BY (target_schema, target_table, run_id) SETTINGS {}, index_granularity = 256, "
      "old_parts_lifetime = 30",
      kDurableSettings)});
  checkDefinitionIsStored(link_, {std::string(kOwnDatabase), "generations"});
  TextRow row;
  row.add("run_key", record.attempt.runKey);
  row.add("format_version", std::to_string(kFormat));
  row.add("target_schema", target_.schema);
  row.add("target_table", target_.name);
  row.add("run_id", record.runId);
  row.add("attempt", record.attempt.id);
  row.add("new_uuid", record.next.uuid);
  row.add("new_mark", record.next.mark);
  if (record.old) {
    row.add("old_uuid", record.old->uuid);
    row.add("old_mark", record.old->mark);
  }
  journal_.insert("generations", row);
}

std::vector<GenerationRecord> GenerationLog::ofRunId(const std::string& runId) {
  return select("run_id = {value:String}", runId);
}

std::vector<GenerationRecord> GenerationLog::ofOldTable(const std::string& uuid) {
  return select("ifNull(toString(old_uuid), '') = {value:String}", uuid);
}

std::vector<GenerationRecord> GenerationLog::ofAttempts(const std::vector<std::string>& ids) {
  if (ids.empty()) return {};
  std::string list;
  for (const std::string& id : ids) appendItem(list, quoteText(id));
  return select(fmt::format("attempt IN ({})", list), "");
}

std::vector<GenerationRecord> GenerationLog::select(std::string_view condition, const std::string& value) {
  std::vector<TextRow> rows;
  try {
    rows = link_.query(journal_.ofTarget(
        fmt::format("SELECT *, dateDiff('millisecond', written_at, now64(6)) AS age FROM waybill.generations "
                    "WHERE {} AND {} ORDER BY written_at",
                    kOfTarget, condition),
        value));
  } catch (const ServerError& error) {
    if (error.code() != kUnknownTable && error.code() != kUnknownDatabase) throw;
  }
  std::vector<GenerationRecord> records;
  for (const TextRow& row : rows) {
    if (row.number("format_version") != kFormat) refuseFormat("a row of waybill.generations");
    GenerationRecord& record =
        records.emplace_back(GenerationRecord{.attempt = {row.text("run_key"), row.text("attempt")},
                                              .runId = row.text("run_id"),
                                              .next = {row.text("new_uuid"), row.text("new_mark")},
                                              .age = std::chrono::milliseconds(row.number("age"))});
    if (!row.isNull("old_uuid")) record.old = {row.text("old_uuid"), row.text("old_mark")};
  }
  return records;
}

}  // namespace waybill::clickhouse
