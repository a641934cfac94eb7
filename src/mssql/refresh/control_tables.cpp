#include "mssql/refresh/control_tables.h"

#include <fmt/core.h>

#include <array>

#include "core/digest.h"
#include "core/unicode.h"
#include "mssql/catalog.h"
#include "mssql/journal_tables.h"
#include "mssql/sql.h"

namespace waybill::mssql {
namespace {

constexpr int64_t kFormatVersion = 1;

constexpr std::string_view kRelationDefinitions =
    "relation_key nvarchar(32) NOT NULL, relation_schema nvarchar(128) NOT NULL, relation_table "
    "nvarchar(128) NOT NULL";

/// None has a second index, through which a read could deadlock with an update.
constexpr auto kTables = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"dbt_attempts",
     "{}, event_day nvarchar(10) NOT NULL, attempt_key nvarchar(32) NOT NULL, model nvarchar(1000) NOT NULL, "
     "model_hash nvarchar(32) NOT NULL, run_key nvarchar(32) NOT NULL, revision bigint NOT NULL, step bigint "
     "NOT NULL, "
     "state nvarchar(30) NOT NULL, outcome nvarchar(30) NOT NULL, is_open bigint NOT NULL, has_images bigint "
     "NOT NULL, "
     "is_restored bigint NOT NULL, row_count bigint NOT NULL, inserted_rows bigint NOT NULL, updated_rows "
     "bigint NOT NULL, "
     "seal nvarchar(32) NULL, old_generation nvarchar(36) NULL, new_generation nvarchar(36) NULL, error "
     "nvarchar(max) NULL, "
     "PRIMARY KEY (relation_key, event_day, attempt_key)"},
    {"dbt_checkpoints",
     "{}, event_day nvarchar(10) NOT NULL, revision bigint NOT NULL, attempt_key nvarchar(32) NULL, "
     "PRIMARY KEY (relation_key, event_day)"},
    {"dbt_deletions",
     "{}, id nvarchar(36) NOT NULL, kind nvarchar(20) NOT NULL, is_done bigint NOT NULL, PRIMARY KEY "
     "(relation_key, id)"},
    {"dbt_summaries",
     "run_key nvarchar(32) NOT NULL, event_day nvarchar(10) NOT NULL, workflow nvarchar(400) NOT NULL, "
     "run_id nvarchar(250) NOT NULL, command_hash nvarchar(32) NULL, state nvarchar(30) NOT NULL, "
     "error nvarchar(max) NULL, PRIMARY KEY (run_key, event_day)"},
    {"dbt_heads",
     "{}, model nvarchar(1000) NOT NULL, contract_hash nvarchar(32) NOT NULL, relation_id bigint NOT NULL, "
     "target_schema nvarchar(400) NOT NULL, target_table nvarchar(400) NOT NULL, generation nvarchar(36) NOT "
     "NULL, "
     "generation_mark nvarchar(200) NOT NULL, row_count bigint NOT NULL, last_day nvarchar(10) NULL, "
     "baseline_rows bigint NOT NULL, baseline_digest nvarchar(32) NOT NULL, PRIMARY KEY (relation_key)"},
});

/// Builds the statements that update a row, or else insert it.
class Upsert {
 public:
  Upsert(std::string_view table, Parameters& parameters) : table_(table), parameters_(parameters) {
    set("format_version", kFormatVersion);
  }

  Upsert& key(std::string_view column, const std::string& value) {
    appendItem(keys_, bind(column, text(value)), " AND ");
    return *this;
  }
  Upsert& of(const TableName& relation) {
    return key("relation_key", relationKey(relation))
        .set("relation_schema", relation.schema)
        .set("relation_table", relation.name);
  }
  /// Empty text is stored as NULL.
  Upsert& set(std::string_view column, std::string_view value) {
    appendItem(assignments_, bind(column, value.empty() ? text(std::nullopt) : text(value)));
    return *this;
  }
  template <std::integral Number>
  Upsert& set(std::string_view column, Number value) {
    appendItem(assignments_, bind(column, number(static_cast<int64_t>(value))));
    return *this;
  }
  /// A row in which the column is greater stays as it is.
  Upsert& raise(std::string_view column, int64_t value) {
    set(column, value);
    guard_ = fmt::format(" AND {} <= @p{}", column, parameters_.size());
    return *this;
  }

  std::string sql() const {
    return fmt::format(
        "IF EXISTS (SELECT 1 FROM waybill.{0} WHERE {1}) UPDATE waybill.{0} SET {2}, updated_at = "
        "SYSUTCDATETIME() WHERE {1}{3} "
        "ELSE INSERT INTO waybill.{0} ({4}, created_at, updated_at) VALUES ({5}, SYSUTCDATETIME(), "
        "SYSUTCDATETIME())",
        table_, keys_, assignments_, guard_, columns_, values_);
  }

 private:
  std::string bind(std::string_view column, tds::Parameter value) {
    parameters_.push_back(std::move(value));
    appendItem(columns_, column);
    appendItem(values_, fmt::format("@p{}", parameters_.size()));
    return fmt::format("{} = @p{}", column, parameters_.size());
  }

  std::string_view table_;
  Parameters& parameters_;
  std::string keys_;
  std::string assignments_;
  std::string guard_;
  std::string columns_;
  std::string values_;
};

std::string upsertSql(const Attempt& attempt, Parameters& parameters) {
  return Upsert("dbt_attempts", parameters)
      .of(attempt.relation)
      .key("event_day", attempt.day)
      .key("attempt_key", attempt.key)
      .set("model", attempt.model)
      .set("model_hash", attempt.modelHash)
      .set("run_key", attempt.runKey)
      .set("revision", attempt.revision)
      .raise("step", attempt.step)
      .set("state", nameOf(attempt.state))
      .set("outcome", nameOf(attempt.outcome))
      .set("is_open", attempt.open)
      .set("has_images", attempt.hasImages)
      .set("is_restored", attempt.restored)
      .set("row_count", attempt.rows)
      .set("inserted_rows", attempt.insertedRows)
      .set("updated_rows", attempt.updatedRows)
      .set("seal", attempt.seal)
      .set("old_generation", attempt.oldGeneration)
      .set("new_generation", attempt.newGeneration)
      .set("error", attempt.error)
      .sql();
}

std::string checkpointSql(const Attempt& attempt, Parameters& parameters) {
  return Upsert("dbt_checkpoints", parameters)
      .of(attempt.relation)
      .key("event_day", attempt.day)
      .raise("revision", attempt.revision)
      .set("attempt_key", attempt.key)
      .sql();
}

std::string upsertSql(const Head& head, Parameters& parameters) {
  return Upsert("dbt_heads", parameters)
      .of(head.relation)
      .set("model", head.model)
      .set("contract_hash", head.contractHash)
      .set("relation_id", head.relationId)
      .set("target_schema", head.target.schema)
      .set("target_table", head.target.name)
      .set("generation", head.generation.uuid)
      .set("generation_mark", head.generation.mark)
      .set("row_count", head.rows)
      .set("last_day", head.checkpoint)
      .set("baseline_rows", head.baselineRows)
      .set("baseline_digest", head.baselineDigest)
      .sql();
}

std::string upsertSql(const Summary& summary, Parameters& parameters) {
  return Upsert("dbt_summaries", parameters)
      .key("run_key", summary.runKey)
      .key("event_day", summary.day)
      .set("workflow", summary.workflow)
      .set("run_id", summary.runId)
      .set("command_hash", summary.commandHash)
      .set("state", nameOf(summary.state))
      .set("error", summary.error)
      .sql();
}

std::string upsertSql(const Deletion& deletion, Parameters& parameters) {
  return Upsert("dbt_deletions", parameters)
      .of(deletion.relation)
      .key("id", deletion.id)
      .set("kind", deletion.kind)
      .raise("is_done", deletion.done ? 1 : 0)
      .sql();
}

void checkFormat(const TextRow& row) {
  if (row.number("format_version") <= kFormatVersion) return;
  throw Error(
      ErrorKind::Usage,
      fmt::format("the refresh's records have format {}, and this release knows only {}; upgrade waybill",
                  row.number("format_version"), kFormatVersion));
}

TableName relationFrom(const TextRow& row) {
  return {row.text("relation_schema"), row.text("relation_table")};
}

uint64_t countFrom(const TextRow& row, std::string_view column) {
  return static_cast<uint64_t>(row.number(column));
}

}  // namespace

bool controlTablesExist(Link& link) {
  return !link.queryRow("SELECT OBJECT_ID('waybill.dbt_heads') AS id").isNull("id");
}

void createControlTables(Link& link) {
  ensureSchema(link, kOwnSchema);
  link.execute("BEGIN TRANSACTION");
  link.lock("waybill:journal", LockOwner::Transaction, link.lockTimeout(),
            "another run that is creating the journal");
  if (!controlTablesExist(link)) {
    std::string statements;
    for (const auto& [name, columns] : kTables) {
      appendItem(
          statements,
          fmt::format(
              "CREATE TABLE waybill.{} (format_version bigint NOT NULL, created_at datetime2(6) NOT NULL, "
              "updated_at datetime2(6) NOT NULL, {})",
              name, fmt::format(fmt::runtime(columns), kRelationDefinitions)),
          "; ");
    }
    link.execute(statements);
  }
  link.execute("COMMIT TRANSACTION");
}

std::string relationKey(const TableName& relation) {
  return fingerprint(foldCase(quoteTable(relation)));
}

TableName imageTable(const std::string& attemptKey, Image image) {
  return {std::string(kOwnSchema),
          fmt::format("{}_{}", image == Image::Before ? "before" : "after", attemptKey)};
}

std::string storingSql(const Records& records, Parameters& parameters) {
  std::string sql;
  const auto add = [&](const auto& record) {
    if (record) appendItem(sql, upsertSql(*record, parameters), "; ");
  };
  add(records.attempt);
  add(records.head);
  add(records.summary);
  add(records.deletion);
  if (records.attempt && records.head && records.attempt->state == AttemptState::Complete)
    appendItem(sql, checkpointSql(*records.attempt, parameters), "; ");
  if (records.voidsCheckpoints) {
    parameters.push_back(text(relationKey(records.head.value().relation)));
    appendItem(sql,
               fmt::format("UPDATE waybill.dbt_checkpoints SET attempt_key = NULL WHERE relation_key = @p{}",
                           parameters.size()),
               "; ");
  }
  if (!records.dropsImages) return sql;
  for (const Image image : {Image::Before, Image::After})
    appendItem(sql, "DROP TABLE IF EXISTS " + quoteTable(imageTable(records.attempt.value().key, image)),
               "; ");
  return sql;
}

Attempt attemptFrom(const TextRow& row) {
  checkFormat(row);
  return {.key = row.text("attempt_key"),
          .relation = relationFrom(row),
          .model = row.text("model"),
          .modelHash = row.text("model_hash"),
          .runKey = row.text("run_key"),
          .day = row.text("event_day"),
          .revision = row.number("revision"),
          .step = row.number("step"),
          .state = named<AttemptState>(row.text("state")),
          .outcome = named<MergeOutcome>(row.text("outcome")),
          .open = row.flag("is_open"),
          .hasImages = row.flag("has_images"),
          .restored = row.flag("is_restored"),
          .rows = countFrom(row, "row_count"),
          .insertedRows = countFrom(row, "inserted_rows"),
          .updatedRows = countFrom(row, "updated_rows"),
          .seal = row.text("seal"),
          .oldGeneration = row.text("old_generation"),
          .newGeneration = row.text("new_generation"),
          .error = row.text("error"),
          .updatedAt = row.time("updated_at"),
          .readAt = row.time("read_at")};
}

Head headFrom(const TextRow& row) {
  checkFormat(row);
  return {.relation = relationFrom(row),
          .model = row.text("model"),
          .contractHash = row.text("contract_hash"),
          .relationId = row.number("relation_id"),
          .target = {row.text("target_schema"), row.text("target_table")},
          .generation = {row.text("generation"), row.text("generation_mark")},
          .rows = countFrom(row, "row_count"),
          .checkpoint = row.text("last_day"),
          .baselineRows = countFrom(row, "baseline_rows"),
          .baselineDigest = row.text("baseline_digest")};
}

Summary summaryFrom(const TextRow& row) {
  checkFormat(row);
  return {.runKey = row.text("run_key"),
          .workflow = row.text("workflow"),
          .runId = row.text("run_id"),
          .commandHash = row.text("command_hash"),
          .day = row.text("event_day"),
          .state = named<SummaryState>(row.text("state")),
          .error = row.text("error"),
          .updatedAt = row.time("updated_at"),
          .readAt = row.time("read_at")};
}

Deletion deletionFrom(const TextRow& row) {
  checkFormat(row);
  return {relationFrom(row), row.text("kind"), row.text("id"), row.flag("is_done")};
}

std::string fencedSql(const RunRecord& fence, std::string_view statements, Parameters& parameters) {
  return fmt::format("{}; IF @@ROWCOUNT = 1 BEGIN {}; SELECT 1 AS is_fenced; END",
                     fencedUpdateSql(fence, {}, std::array{fence.state}, parameters), statements);
}

}  // namespace waybill::mssql
