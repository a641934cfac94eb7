#include "mssql/refresh/store.h"

#include <fmt/core.h>

#include "mssql/journal.h"
#include "mssql/refresh/control_tables.h"
#include "mssql/refresh/model_table.h"
#include "mssql/sql.h"

namespace waybill::mssql {
namespace {

template <class Record>
std::optional<Record> firstOf(std::vector<Record> records) {
  return records.empty() ? std::nullopt : std::optional(std::move(records.front()));
}

class Store : public RefreshStore {
 public:
  Store(Endpoint endpoint, const Cancellation& cancellation)
      : pool_(std::move(endpoint)),
        main_(std::make_shared<MainLink>(pool_, pool_.endpoint().timeout)),
        cancellation_(&cancellation) {}

  bool exists() override {
    return pool_.holds("the refresh's tables exist", [this] {
      bool found = false;
      main_->use(*cancellation_, [&](Link& link) { found = controlTablesExist(link); });
      return found;
    });
  }

  void create() override {
    if (!exists()) main_->use(*cancellation_, createControlTables);
  }

  void setCancellation(const Cancellation& cancellation) override { cancellation_ = &cancellation; }

  std::unique_ptr<Journal> openJournal(const TableName& table, std::chrono::milliseconds lockTimeout,
                                       const Cancellation& cancellation) override {
    return makeJournal(pool_, table, lockTimeout, cancellation, main_);
  }

  std::unique_ptr<ModelTable> modelTable(ModelDefinition model, const Cancellation& cancellation) override {
    return makeModelTable(pool_, *main_, std::move(model), cancellation);
  }

  TableName imageOf(const Attempt& attempt, Image image) const override {
    return imageTable(attempt.key, image);
  }

  std::optional<Head> head(const TableName& relation) override {
    return firstOf(select(headFrom, "dbt_heads WHERE relation_key = @p1", {text(relationKey(relation))}));
  }

  std::optional<Attempt> openAttempt(const TableName& relation) override {
    return firstOf(select(attemptFrom, "dbt_attempts WHERE relation_key = @p1 AND is_open = 1",
                          {text(relationKey(relation))}));
  }

  std::vector<Attempt> attemptsOf(const Summary& summary, const std::vector<TableName>& relations) override {
    Parameters parameters{text(summary.day), text(summary.runKey)};
    std::string keys;
    for (const TableName& relation : relations) {
      parameters.push_back(text(relationKey(relation)));
      appendItem(keys, fmt::format("@p{}", parameters.size()));
    }
    return select(attemptFrom,
                  fmt::format("dbt_attempts WHERE relation_key IN ({}) AND event_day = @p1 AND run_key = @p2 "
                              "ORDER BY created_at",
                              keys),
                  parameters);
  }

  std::vector<Attempt> attemptsWithImages(const TableName& relation) override {
    return select(attemptFrom, "dbt_attempts WHERE relation_key = @p1 AND has_images = 1 ORDER BY created_at",
                  {text(relationKey(relation))});
  }

  DayCheckpoint checkpoint(const TableName& relation, const std::string& day) override {
    const std::vector<TextRow> rows =
        query("SELECT * FROM waybill.dbt_checkpoints WHERE relation_key = @p1 AND event_day = @p2",
              {text(relationKey(relation)), text(day)});
    if (rows.empty()) return {};
    return {rows[0].number("revision"), !rows[0].isNull("attempt_key")};
  }

  std::vector<Summary> summaries(const SummaryFilter& filter) override {
    Parameters parameters;
    std::string condition = "1 = 1";
    const auto require = [&](std::string_view comparison, const std::string& value) {
      if (value.empty()) return;
      parameters.push_back(text(value));
      condition += fmt::format(" AND {} @p{}", comparison, parameters.size());
    };
    require("workflow COLLATE Latin1_General_100_BIN2 =", filter.workflow);
    require("run_key =", filter.runKey);
    require("event_day >=", filter.firstDay);
    require("event_day <=", filter.lastDay);
    return select(summaryFrom,
                  fmt::format("dbt_summaries WHERE {} ORDER BY updated_at DESC, event_day DESC", condition),
                  parameters, filter.limit);
  }

  std::vector<Deletion> unfinishedDeletions(const TableName& relation) override {
    return select(deletionFrom, "dbt_deletions WHERE relation_key = @p1 AND is_done = 0",
                  {text(relationKey(relation))});
  }

  bool commit(const RunRecord& fence, const Records& records) override {
    Parameters parameters;
    const std::string statements = storingSql(records, parameters);
    return commitFenced(fence, statements, parameters);
  }

  std::optional<Attempt> settleMerge(const RunRecord& fence, const Attempt& attempt) override {
    // A merge commits only if it has stored the step after the attempt's.
    const std::string row = "relation_key = @p1 AND event_day = @p2 AND attempt_key = @p3";
    const Parameters key{text(relationKey(attempt.relation)), text(attempt.day), text(attempt.key)};
    const std::string refusal = fmt::format(
        "UPDATE waybill.dbt_attempts SET outcome = '{}', step = step + 2 WHERE {} AND outcome = '{}'",
        nameOf(MergeOutcome::RolledBack), row, nameOf(MergeOutcome::CommitUnknown));
    if (!commitFenced(fence, refusal, key)) return std::nullopt;
    return select(attemptFrom, "dbt_attempts WHERE " + row, key).at(0);
  }

 private:
  std::vector<TextRow> query(std::string_view sql, const Parameters& parameters) {
    std::vector<TextRow> rows;
    main_->use(*cancellation_, [&](Link& link) { rows = link.query(sql, parameters); });
    return rows;
  }

  template <class Record>
  std::vector<Record> select(Record (*recordFrom)(const TextRow&), std::string_view from,
                             const Parameters& parameters, size_t limit = 0) {
    std::vector<Record> records;
    const std::string top = limit == 0 ? "" : fmt::format("TOP ({}) ", limit);
    for (const TextRow& row :
         query(fmt::format("SELECT {}*, SYSUTCDATETIME() AS read_at FROM waybill.{}", top, from), parameters))
      records.push_back(recordFrom(row));
    return records;
  }

  bool commitFenced(const RunRecord& fence, std::string_view statements, Parameters parameters) {
    const std::string sql =
        fmt::format("BEGIN TRANSACTION; {}; COMMIT TRANSACTION", fencedSql(fence, statements, parameters));
    bool fenced = false;
    main_->use(*cancellation_, [&](Link& link) {
      fenced = !link.query(sql, parameters).empty();
      hardenCommits(link, pool_.database(link));
    });
    return fenced;
  }

  LinkPool pool_;
  const std::shared_ptr<MainLink> main_;
  const Cancellation* cancellation_;
};

}  // namespace

std::unique_ptr<RefreshStore> makeRefreshStore(const Endpoint& endpoint, const Cancellation& cancellation) {
  return std::make_unique<Store>(endpoint, cancellation);
}

}  // namespace waybill::mssql
