#include "mssql/refresh/model_table.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/number_text.h"
#include "core/unicode.h"
#include "mssql/isolation.h"
#include "mssql/refresh/contract.h"
#include "mssql/refresh/control_tables.h"
#include "mssql/refresh/model_proof.h"
#include "mssql/row_encoder.h"
#include "mssql/source_catalog.h"
#include "mssql/sql.h"

namespace waybill::mssql {
namespace {

/// The time that statements over a whole table get, as if it had so many rows.
constexpr uint64_t kWholeTableRows = 20'000'000;

std::string describeKey(const TextRow& row) {
  std::string key;
  for (const auto& [column, value] : row.cells()) {
    if (column != "waybill_check") appendItem(key, column + " = " + value.value_or("NULL"));
  }
  return key;
}

class Table : public ModelTable {
 public:
  Table(LinkPool& pool, MainLink& main, ModelDefinition model, const Cancellation& cancellation)
      : pool_(pool), main_(main), model_(std::move(model)), cancellation_(cancellation) {}

  std::optional<int64_t> inspect() override {
    std::optional<SourceEntry> entry;
    main_.use(cancellation_, [&](Link& link) {
      database_ = pool_.database(link);
      entry = describeTable(link, model_.relation, database_);
    });
    if (!model_.database.empty() && foldCase(database_.name) != foldCase(model_.database)) {
      throw Error(
          ErrorKind::Usage,
          fmt::format(
              "dbt compiled the model for the database {}, and the profile connects to {}; make them agree",
              model_.database, database_.name));
    }
    if (!entry) return std::nullopt;
    if (entry->kind != SourceEntry::Kind::Table) {
      throw Blocked(
          kContractMismatch,
          fmt::format("{} is not an ordinary table; drop it, and `waybill dbt adopt` creates one", name()));
    }
    columns_ = matchTable(model_, entry->columns, database_.dialect);
    id_ = entry->id;
    return id_;
  }

  void create() override {
    main_.use(cancellation_, [&](Link& link) {
      ensureSchema(link, model_.relation.schema);
      link.execute(tableCreation(model_));
    });
  }

  void prepareForMerges() override {
    main_.use(cancellation_, [&](Link& link) {
      refuseSideEffects(link);
      link.allowRows(kWholeTableRows);
      checkRows(link, quoteTable(model_.relation), sql().nullChecks(), "table " + name());
      if (hasDayIndex(link)) return;
      link.execute(fmt::format("CREATE INDEX waybill_day ON {} ({})", quoteTable(model_.relation),
                               quoteName(columns_[eventTime()].name)));
    });
  }

  void proveModel() override {
    main_.use(cancellation_, [&](Link& link) {
      std::string objections;
      const ModelTrace trace = traceOnServer(link, database_, model_.sql, model_.relation);
      for (const std::string& objection : trace.objections) appendItem(objections, "it " + objection, "; ");
      if (!objections.empty()) throw Blocked(kModelRefused, objections);
      isolation_.level = isolationFor(link, database_, trace);
      const SourceEntry result = describeQuery(link, model_.sql, database_);
      matchResult(model_, result.columns, columns_);
      query_ = result.relation;
    });
  }

  std::optional<Attempt> merge(const RunRecord& fence, Attempt attempt) override {
    const DaySql day = sql();
    const Parameters bounds = boundsOf(attempt);
    const std::string stage = stageTable(fence.key, 0);
    const std::string before = quoteTable(imageTable(attempt.key, Image::Before));
    const std::string after = quoteTable(imageTable(attempt.key, Image::After));
    bool committed = false;
    main_.use(cancellation_, [&](Link& link) {
      const uint64_t produced = evaluate(link, day, stage, bounds);
      checkBudget(produced, "the model gives");
      begin(link, produced);
      checkRows(link, stage, day.stageChecks(), "the model's result");
      link.execute(day.imageCreation(before) + "; " + day.imageCreation(after));
      link.allowRows(produced + link.execute(day.imageFilling(before), bounds));
      refuseSideEffects(link);
      attempt.updatedRows = link.execute(day.updateFrom(stage), bounds);
      attempt.insertedRows = link.execute(day.insertFrom(stage), bounds);
      attempt.rows = link.execute(day.imageFilling(after), bounds);
      checkBudget(attempt.rows, "the day would have");
      link.execute("DROP TABLE " + stage);
      attempt.outcome = MergeOutcome::CommittedWithImages;
      attempt.hasImages = true;
      ++attempt.step;
      committed = commit(link, fence, attempt);
    });
    return committed ? std::optional(attempt) : std::nullopt;
  }

  void checkImages(const Attempt& attempt) override {
    main_.use(cancellation_, [&](Link& link) {
      link.allowRows(attempt.rows);
      checkImages(link, attempt);
    });
  }

  bool restore(const RunRecord& fence, const Attempt& attempt) override {
    const std::string before = quoteTable(imageTable(attempt.key, Image::Before));
    bool committed = false;
    main_.use(cancellation_, [&](Link& link) {
      begin(link, attempt.rows);
      checkImages(link, attempt);
      refuseSideEffects(link);
      link.execute(sql().deleteAllBut(before) + "; " + sql().updateFrom(before), boundsOf(attempt));
      committed = commit(link, fence, attempt);
    });
    return committed;
  }

 private:
  std::string name() const { return model_.relation.describe(); }

  size_t eventTime() const {
    return std::ranges::find(model_.columns, model_.eventTime, &ModelDefinition::Column::name) -
           model_.columns.begin();
  }

  DaySql sql() const { return {model_.relation, columns_, eventTime(), database_.dialect}; }

  Parameters boundsOf(const Attempt& attempt) const {
    const SqlType& type = columns_.at(eventTime()).type;
    const TickRange ticks = ticksOf(windowOfDay("", attempt.day), type.values(database_.dialect), TimeZone());
    return {timeParameter(type, ticks.start), timeParameter(type, ticks.end.value())};
  }

  bool hasDayIndex(Link& link) const {
    const TextRow row = link.queryRow(
        "SELECT COUNT(*) AS found FROM sys.indexes i JOIN sys.index_columns k ON k.object_id = i.object_id "
        "AND k.index_id = i.index_id "
        "JOIN sys.columns c ON c.object_id = k.object_id AND c.column_id = k.column_id WHERE i.object_id = "
        "@p1 AND k.object_id = @p1 "
        "AND c.object_id = @p1 AND i.type IN (1, 2) AND i.has_filter = 0 AND i.is_disabled = 0 AND "
        "k.key_ordinal = 1 AND c.name = @p2",
        {integer(id_), text(columns_[eventTime()].name)});
    return row.flag("found");
  }

  /// Inside a transaction that has locked the day, the answer holds until the commit.
  void refuseSideEffects(Link& link) const {
    const CatalogTable table = readTable(link, model_.relation, database_.dialect).value();
    for (const auto* hazards : {&table.hazards, &table.updateHazards}) {
      if (!hazards->empty())
        throw Blocked(kContractMismatch, fmt::format("table {} {}", name(), hazards->front()));
    }
  }

  /// Outside the transaction, so that the table is not locked while the model runs.
  uint64_t evaluate(Link& link, const DaySql& day, const std::string& stage, const Parameters& bounds) const {
    link.execute(day.stageCreation(stage));
    link.connection().setTimeout(std::max(pool_.endpoint().timeout, model_.patience));
    const std::string insert = day.evaluation(query_, stage, model_.mostRows ? *model_.mostRows + 1 : 0);
    return link.execute(isolation_.around(insert), bounds);
  }

  void checkBudget(uint64_t rows, std::string_view subject) const {
    if (!model_.mostRows || rows <= *model_.mostRows) return;
    throw Blocked(kBudgetExceeded,
                  fmt::format("{} more than the budget of {} rows; raise it, or correct the model", subject,
                              formatCount(*model_.mostRows)));
  }

  void checkRows(Link& link, const std::string& rows, const std::vector<RowCheck>& checks,
                 const std::string& subject) const {
    const Results found = link.queryAll(sql().firstFault(rows, checks) + "; " + sql().firstDuplicate(rows));
    for (const TextRow& row : found.at(0)) {
      throw Error(ErrorKind::Value,
                  fmt::format("in {}, the row with {} {}", subject, describeKey(row),
                              checks.at(static_cast<size_t>(row.number("waybill_check"))).fault));
    }
    for (const TextRow& row : found.at(1))
      throw Error(ErrorKind::Value, fmt::format("{} has a duplicate key: {}", subject, describeKey(row)));
  }

  void checkImages(Link& link, const Attempt& attempt) const {
    const TableName before = imageTable(attempt.key, Image::Before);
    const TableName after = imageTable(attempt.key, Image::After);
    if (objectExists(link, before) && objectExists(link, after)) {
      const TextRow row =
          link.queryRow(sql().imageCounts(quoteTable(before), quoteTable(after)), boundsOf(attempt));
      const auto has = [&](std::string_view column, uint64_t rows) {
        return static_cast<uint64_t>(row.number(column)) == rows;
      };
      if (has("day_rows", attempt.rows) && has("after_rows", attempt.rows) &&
          has("same_rows", attempt.rows) && has("before_rows", attempt.rows - attempt.insertedRows))
        return;
    }
    throw Blocked(kRelationDiverged,
                  fmt::format("day {} of {}, or the images of its unfinished attempt {}, were changed by "
                              "someone else, so that attempt can be neither "
                              "published nor undone. Check the table, then run `waybill dbt adopt --rebuild`",
                              attempt.day, name(), attempt.key));
  }

  void begin(Link& link, uint64_t rows) const {
    link.begin(model_.lockTimeout, rows);
    link.lock(tableLockName("publish", model_.relation), LockOwner::Transaction, model_.lockTimeout,
              "an earlier run of this model");
  }

  /// COMMIT is a request of its own, so it is sent only while we hold the rows of the fence and the attempt.
  bool commit(Link& link, const RunRecord& fence, const Attempt& attempt) const {
    Parameters parameters{text(relationKey(attempt.relation)), text(attempt.day), text(attempt.key)};
    const std::string statements = storingSql({.attempt = attempt}, parameters) +
                                   "; SELECT step FROM waybill.dbt_attempts WHERE relation_key = @p1 AND "
                                   "event_day = @p2 AND attempt_key = @p3";
    const std::string sql = fencedSql(fence, statements, parameters);
    const Results results = link.queryAll(sql, parameters);
    const bool stored = !results.empty() && results[0].at(0).number("step") == attempt.step;
    link.execute(stored ? "COMMIT TRANSACTION" : "ROLLBACK TRANSACTION");
    hardenCommits(link, database_);
    return stored;
  }

  LinkPool& pool_;
  MainLink& main_;
  const ModelDefinition model_;
  const Cancellation& cancellation_;
  DatabaseInfo database_;
  int32_t id_ = 0;
  std::vector<ModelColumn> columns_;
  Relation query_;
  Isolation isolation_;  ///< For `query_`.
};

}  // namespace

std::unique_ptr<ModelTable> makeModelTable(LinkPool& pool, MainLink& main, ModelDefinition model,
                                           const Cancellation& cancellation) {
  return std::make_unique<Table>(pool, main, std::move(model), cancellation);
}

}  // namespace waybill::mssql
