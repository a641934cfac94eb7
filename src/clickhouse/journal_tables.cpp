#include "clickhouse/journal_tables.h"

#include <fmt/core.h>

#include <algorithm>

#include "clickhouse/alongside.h"
#include "clickhouse/lasting_table.h"
#include "clickhouse/layout.h"
#include "core/text_list.h"
#include "ports/journal_row.h"

namespace waybill::clickhouse {
namespace {

constexpr std::string_view kCommonColumns =
    "run_key String, format_version Int32, target_schema String, target_table String, run_id String, "
    "job String, window_column Nullable(String), window_start Nullable(String), "
    "window_end Nullable(String), time_zone String";
constexpr std::string_view kRunColumns =
    "job_hash String, state String, fence Int64, owner String, sequence UInt64, lease_ms Int64, "
    "retries UInt64, is_closed UInt8, error Nullable(String), evidence Nullable(String) CODEC(ZSTD), "
    "has_evidence UInt8 MATERIALIZED evidence IS NOT NULL, started_at DateTime64(6, 'UTC') DEFAULT now64(6), "
    "heartbeat_at DateTime64(6, 'UTC') DEFAULT now64(6)";
constexpr std::string_view kReceiptColumns =
    "source String, row_count UInt64, removed_rows Nullable(UInt64), digest Nullable(String), "
    "digest_version Int32, snapshot_at DateTime64(6, 'UTC'), "
    "published_at DateTime64(6, 'UTC') DEFAULT now64(6)";
constexpr std::string_view kIntentColumns =
    "attempt String, shadow_uuid UUID, old_uuid Nullable(UUID), old_definition Nullable(String), "
    "old_last_block Nullable(UInt64), old_rows Nullable(UInt64), old_partitions Nullable(UInt64)";

constexpr std::string_view kOfRun = " AND run_key = {value:String}";
constexpr std::string_view kLatestFirst = "fence DESC, owner DESC, sequence DESC";

constexpr size_t kRunsPerPrune = 2000;

/// On a granule or two, more threads and a cleverer plan cost more than they save.
Settings settingsForFewRows() {
  Settings settings{{"max_threads", "1"}};
  for (const char* name : {"optimize_move_to_prewhere", "optimize_read_in_order", "optimize_use_projections",
                           "output_format_parallel_formatting", "query_plan_optimize_lazy_materialization",
                           "use_query_condition_cache", "use_skip_indexes_for_top_k", "use_statistics",
                           "use_statistics_for_part_pruning", "use_top_k_dynamic_filtering"}) {
    settings[name] = "0";
  }
  return settings;
}

std::string namesOf(std::string_view columns) {
  std::string names;
  for (const std::string_view column : splitList(columns))
    appendItem(names, column.substr(0, column.find(' ')));
  return names;
}

/// A subquery of the row that counts, for each run.
std::string currentRows(std::string_view condition = "") {
  return fmt::format(
      "(SELECT * EXCEPT evidence, now64(6, 'UTC') AS read_at FROM waybill.runs WHERE {}{} ORDER BY {} "
      "LIMIT 1 BY run_key)",
      kOfTarget, condition, kLatestFirst);
}

std::string asDateTime64(Instant time) {
  return fmt::format("{}.{:06}", time.seconds(), time.nanosOfSecond() / 1000);
}

std::optional<std::string> textOf(std::optional<uint64_t> number) {
  return number ? std::optional(std::to_string(*number)) : std::nullopt;
}

std::optional<uint64_t> numberIn(const TextRow& row, std::string_view column) {
  return row.isNull(column) ? std::nullopt : std::optional<uint64_t>(row.number(column));
}

}  // namespace

Query JournalTables::ofTarget(std::string sql, const std::string& value) const {
  return {.sql = std::move(sql),
          .parameters = {{"schema", target_.schema}, {"table", target_.name}, {"value", value}},
          .settings = settingsForFewRows()};
}

bool JournalTables::exist() {
  // It is the last to be created.
  return !link_.query({"SELECT name FROM system.tables WHERE database = 'waybill' AND name = 'runs'"})
              .empty();
}

void JournalTables::create() {
  const auto createTable = [&](std::string_view name, const std::string& columns, std::string_view engine,
                               std::string_view key) {
    link_.execute({fmt::format(
        "CREATE TABLE IF NOT EXISTS waybill.{} ({}, {}) ENGINE = {} ORDER BY (target_schema, target_table, "
        "run_key{}) SETTINGS {}, index_granularity = 256, old_parts_lifetime = 30",
        name, kCommonColumns, columns, engine, key, kDurableSettings)});
    checkDefinitionIsStored(link_, {std::string(kOwnDatabase), std::string(name)});
  };
  // Asking first spares the user a grant, if the database is there. So does leaving the engine to default.
  if (link_.query({"SELECT name FROM system.databases WHERE name = 'waybill'"}).empty())
    link_.execute({"CREATE DATABASE IF NOT EXISTS waybill"});
  createTable("receipts", fmt::format("{}, INDEX by_run_id run_id TYPE bloom_filter", kReceiptColumns),
              "ReplacingMergeTree", "");
  createTable("intents", fmt::format("{}, {}", kReceiptColumns, kIntentColumns), "MergeTree", "");
  createTable("runs", std::string(kRunColumns), "ReplacingMergeTree(sequence)",
              ", fence, owner, has_evidence");
}

void JournalTables::insert(std::string_view table, const TextRow& row) {
  std::string names;
  std::string line;
  for (const auto& [name, value] : row.cells()) {
    appendItem(names, name);
    line += value ? escapeField(*value) : "\\N";
    line += '\t';
  }
  line.back() = '\n';
  const std::string_view data = line;
  link_.execute({.sql = fmt::format("INSERT INTO waybill.{} ({}) FORMAT TabSeparated", table, names),
                 .settings = {{"max_threads", "1"},
                              {"input_format_tsv_detect_header", "0"},
                              {"input_format_tsv_empty_as_default", "0"},
                              {"input_format_tsv_skip_first_lines", "0"},
                              {"input_format_parallel_parsing", "0"},
                              {"date_time_input_format", "basic"}}},
                {&data, 1});
}

void JournalTables::append(const RunRecord& run, uint64_t sequence,
                           const std::optional<std::string>& evidence) {
  TextRow row = rowOf(target_, run);
  row.add("evidence", evidence);
  if (run.startedAt != Instant{}) row.add("started_at", asDateTime64(run.startedAt));
  row.add("sequence", std::to_string(sequence));
  insert("runs", row);
}

std::vector<RunRecord> JournalTables::selectRuns(const Query& query) {
  std::vector<RunRecord> runs;
  for (const TextRow& row : link_.query(query)) runs.push_back(runFrom(row));
  return runs;
}

std::vector<RunRecord> JournalTables::openRuns() {
  return selectRuns(
      ofTarget(fmt::format("SELECT * FROM {} WHERE is_closed = 0 ORDER BY started_at DESC", currentRows())));
}

std::vector<RunRecord> JournalTables::openRunsAndLastClosed() {
  std::vector<RunRecord> runs = selectRuns(ofTarget(fmt::format(
      "SELECT * FROM {} ORDER BY heartbeat_at DESC LIMIT 1 BY if(is_closed, '', run_key)", currentRows())));
  std::ranges::sort(runs, std::greater(), [](const RunRecord& run) { return run.startedAt.nanos; });
  return runs;
}

JournalTables::Changes JournalTables::changesSince(Instant time) {
  Changes changes;
  for (const TextRow& row : link_.query(ofTarget(
           fmt::format("SELECT * FROM (SELECT *, min(started_at) OVER () AS first_start FROM {}) "
                       "WHERE is_closed = 0 OR heartbeat_at > fromUnixTimestamp64Micro({{value:Int64}})",
                       currentRows()),
           fmt::format("{}", time.nanos / 1000)))) {
    changes.runs.push_back(runFrom(row));
    changes.firstStart = row.time("first_start");
  }
  return changes;
}

std::vector<RunRecord> JournalTables::closedRuns(size_t limit) {
  return selectRuns(ofTarget(fmt::format(
      "SELECT * FROM {} WHERE is_closed = 1 ORDER BY started_at DESC LIMIT {}", currentRows(), limit)));
}

std::optional<RunRecord> JournalTables::find(const std::string& runKey) {
  const std::vector<RunRecord> runs = selectRuns(ofTarget("SELECT * FROM " + currentRows(kOfRun), runKey));
  return runs.empty() ? std::nullopt : std::optional(runs[0]);
}

bool JournalTables::holdsFence(const RunRecord& run) {
  const std::vector<TextRow> rows = link_.query(ofTarget(
      fmt::format("SELECT fence, owner FROM waybill.runs WHERE {}{} ORDER BY fence DESC, owner DESC LIMIT 1",
                  kOfTarget, kOfRun),
      run.key));
  return !rows.empty() && rows[0].number("fence") == run.fence && rows[0].text("owner") == run.owner;
}

std::future<bool> JournalTables::askForFence(const RunRecord& run) const {
  return alongside(
      link_, [target = target_, run](Link& other) { return JournalTables(other, target).holdsFence(run); });
}

std::optional<std::string> JournalTables::evidence(const std::string& runKey) {
  const std::vector<TextRow> rows = link_.query(ofTarget(
      fmt::format("SELECT evidence FROM waybill.runs WHERE {}{} AND has_evidence ORDER BY {} LIMIT 1",
                  kOfTarget, kOfRun, kLatestFirst),
      runKey));
  return rows.empty() ? std::nullopt : rows[0].first();
}

void JournalTables::addIntent(const Intent& intent, const Receipt& receipt, Instant snapshotAt) {
  TextRow row = rowOf(target_, receipt);
  row.add("snapshot_at", asDateTime64(snapshotAt));
  row.add("attempt", intent.attempt);
  row.add("shadow_uuid", intent.shadowUuid);
  if (const std::optional<WriteMark>& old = intent.replaced) {
    row.add("old_uuid", old->uuid);
    row.add("old_definition", old->definitionHash);
    row.add("old_last_block", textOf(old->lastBlock));
    row.add("old_rows", textOf(old->rows));
    row.add("old_partitions", textOf(old->partitions));
  }
  insert("intents", row);
}

std::vector<Intent> JournalTables::intents(const std::string& runKey) {
  std::vector<Intent> intents;
  for (const TextRow& row :
       link_.query(ofTarget(fmt::format("SELECT {0}, (SELECT count() FROM waybill.receipts WHERE {1}{2}) AS "
                                        "receipts FROM waybill.intents WHERE {1}{2}",
                                        namesOf(kIntentColumns), kOfTarget, kOfRun),
                            runKey))) {
    Intent& intent = intents.emplace_back(Intent{row.text("attempt"), row.text("shadow_uuid")});
    intent.hasReceipt = row.flag("receipts");
    if (row.isNull("old_uuid")) continue;
    intent.replaced = {row.text("old_uuid"), row.text("old_definition"),
                       static_cast<uint64_t>(row.number("old_last_block")), numberIn(row, "old_rows"),
                       numberIn(row, "old_partitions")};
  }
  return intents;
}

bool JournalTables::hasBeenTarget(const std::string& uuid) {
  // In this order, because an intent is written before its exchange.
  const std::optional<TableState> target = readTableState(link_, target_);
  if (target && target->uuid == uuid) return true;
  return !link_
              .query(ofTarget(
                  fmt::format("SELECT 1 FROM waybill.intents WHERE {} AND old_uuid = {{value:UUID}} LIMIT 1",
                              kOfTarget),
                  uuid))
              .empty();
}

void JournalTables::addReceipt(const std::string& runKey, const std::string& attempt) {
  Query query = ofTarget(
      fmt::format(
          "INSERT INTO waybill.receipts ({0}, {1}) SELECT {0}, {1} FROM waybill.intents WHERE {2}{3} AND "
          "attempt = {{attempt:String}} AND (SELECT count() FROM waybill.receipts WHERE {2}{3}) = 0 "
          "LIMIT 1",
          namesOf(kCommonColumns), namesOf(kReceiptColumns), kOfTarget, kOfRun),
      runKey);
  query.parameters["attempt"] = attempt;
  link_.execute(std::move(query));
}

std::optional<Receipt> JournalTables::receipt(std::string_view column, const std::string& value) {
  const std::vector<TextRow> rows = link_.query(
      ofTarget(fmt::format("SELECT * FROM waybill.receipts WHERE {} AND {} = {{value:String}} LIMIT 1",
                           kOfTarget, column),
               value));
  return rows.empty() ? std::nullopt : std::optional(receiptFrom(rows[0]));
}

void JournalTables::prune(std::chrono::hours age) {
  const std::vector<TextRow> old = link_.query(ofTarget(fmt::format(
      "SELECT run_key, started_at < now() - toIntervalHour({}) AS is_overdue FROM {} WHERE is_closed = 1 "
      "ORDER BY started_at LIMIT {}",
      (age + kPruneSlack).count(),
      currentRows(fmt::format(" AND started_at < now() - toIntervalHour({})", age.count())), kRunsPerPrune)));
  if (old.empty() || !old[0].flag("is_overdue")) return;
  std::string keys;
  for (const TextRow& row : old) appendItem(keys, quoteText(row.text("run_key")));
  for (const std::string_view table : {"intents", "runs"}) {
    Query query = ofTarget(
        fmt::format("ALTER TABLE waybill.{} DELETE WHERE {} AND run_key IN ({})", table, kOfTarget, keys));
    query.settings["mutations_sync"] = "1";
    link_.execute(std::move(query));
  }
}

}  // namespace waybill::clickhouse
