#include "clickhouse/generations.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "clickhouse/alongside.h"
#include "clickhouse/generation_log.h"
#include "clickhouse/other_writers.h"

namespace waybill::clickhouse {
namespace {

Succession successionIn(const GenerationRecord& record, Succession::Outcome outcome, std::string doubt = "") {
  return {outcome, record.old ? std::optional(record.old->uuid) : std::nullopt, record.next,
          std::move(doubt)};
}

/// The views, dictionaries and tables whose definitions name `table`, or give its UUID.
std::vector<std::string> findDependents(Link& link, const RetainedGeneration& table) {
  std::vector<std::string> dependents;
  for (const TextRow& row : link.query({R"(
      SELECT concat(engine, ' ', database, '.', name, ' depends on it') FROM system.tables
      WHERE NOT endsWith(engine, 'MergeTree') AND database NOT IN ('system', 'INFORMATION_SCHEMA', 'information_schema')
        AND multiSearchAny(create_table_query, [{name:String}, {uuid:String}])
      ORDER BY database, name)",
                                        {{"name", table.table.name}, {"uuid", table.uuid}}})) {
    dependents.push_back(row.first().value_or(""));
  }
  return dependents;
}

/// The queries that name `table`, and those that name the target and began while `table` was that.
std::vector<std::string> findReaders(Link& link, const RetainedGeneration& table, const TableName& target) {
  std::vector<std::string> readers;
  for (const TextRow& row : link.query({R"(
      SELECT concat('query ', query_id, ' of user ', user, ' may be reading it') FROM system.processes
      WHERE http_user_agent != 'waybill' AND (position(query, {name:String})
        OR (elapsed * 1000 >= {age:Int64} AND match(query, {mention:String}) AND position(query, {target:String}))))",
                                        {{"name", table.table.name},
                                         {"age", std::to_string(table.age.count())},
                                         {"target", target.name},
                                         {"mention", patternOfMention(target.name)}}})) {
    readers.push_back(row.first().value_or(""));
  }
  return readers;
}

class ClickHouseGenerations : public Generations {
 public:
  ClickHouseGenerations(ClientPool& pool, TableName target, const Cancellation& cancellation)
      : link_(pool, cancellation), target_(std::move(target)) {}

  std::optional<Generation> current() override {
    const std::optional<TableContents> table = readTableContents(link_, target());
    return table ? std::optional(generationOf(table->lastingMark())) : std::nullopt;
  }

  std::optional<std::string> divergence(const Generation& expected) override {
    return divergenceOf(expected, readTableContents(link_, target()));
  }

  Succession successionOf(const std::string& runId) override {
    JournalTables journal(link_, target());
    GenerationLog log(link_, target());
    Attempts attempts(link_, target());
    // A record is written before its exchange. So once no shadow of the run id is left, all are there.
    for (const Attempt& attempt : attempts.underWay()) {
      const std::optional<RunRecord> run = journal.find(attempt.runKey);
      if (run && run->runId == runId) attempts.retire(attempt);
    }
    const std::vector<GenerationRecord> records = log.ofRunId(runId);
    if (records.empty()) return {};
    if (records.size() == 1 && journal.receipt("run_key", records[0].attempt.runKey))
      return successionIn(records[0], Succession::Outcome::Published);

    Succession succession;
    for (const GenerationRecord& record : records) {
      const std::optional<Intent> published = attempts.settle(record.attempt.runKey).published;
      if (published ? published->attempt == record.attempt.id : journal.hasBeenTarget(record.next.uuid))
        return successionIn(record, Succession::Outcome::Published);
      if (!published && !isProvenVoid(record)) {
        succession = successionIn(record, Succession::Outcome::Unproven,
                                  fmt::format("run {} was about to publish generation {}, and {} is now "
                                              "neither that nor what it was before",
                                              runId, record.next.uuid, target_.describe()));
      }
    }
    return succession;
  }

  std::vector<RetainedGeneration> retained() override {
    std::vector<RetainedGeneration> generations;
    for (Retained& one : list()) generations.push_back(std::move(one.shown));
    return generations;
  }

  std::vector<std::string> obstaclesToDrop(const std::string& uuid) override {
    return findObstacles(uuid, find(uuid));
  }

  std::vector<std::string> drop(const std::string& uuid) override {
    const std::optional<Retained> table = find(uuid);
    std::vector<std::string> obstacles = findObstacles(uuid, table);
    // The name is never given to another table.
    if (table && obstacles.empty()) dropTables(link_, {table->shown.table});
    return obstacles;
  }

 private:
  struct Retained {
    RetainedGeneration shown;
    Generation generation;
  };

  const TableName& target() {
    if (target_.schema.empty()) target_.schema = link_.profile().database;
    return target_;
  }

  /// Whether what the attempt, which has ended, set out to replace is the target still, or was for a later
  /// one.
  bool isProvenVoid(const GenerationRecord& record) {
    const std::optional<TableState> table = readTableState(link_, target_);
    const std::string old = record.old ? record.old->uuid : "";
    if ((table ? table->uuid : "") == old) return true;
    const std::vector<GenerationRecord> rivals = GenerationLog(link_, target_).ofOldTable(old);
    return !rivals.empty() && rivals.back().attempt != record.attempt;
  }

  std::vector<Retained> list() {
    const std::string prefix = Attempt{}.retained(target()).name;
    std::map<std::string, TextRow> tables;
    std::vector<std::string> attempts;
    for (TextRow& row : selectOwnTables(link_, "name, uuid, total_bytes", {prefix})) {
      attempts.push_back(row.text("name").substr(prefix.size()));
      tables[attempts.back()] = std::move(row);
    }
    std::vector<Retained> retained;
    for (const GenerationRecord& record : GenerationLog(link_, target_).ofAttempts(attempts)) {
      const TextRow& table = tables.at(record.attempt.id);
      if (!record.old || record.old->uuid != table.text("uuid")) continue;
      retained.push_back({{record.old->uuid, record.attempt.retained(target_), record.next.uuid, record.runId,
                           record.age, static_cast<uint64_t>(table.number("total_bytes"))},
                          *record.old});
    }
    return retained;
  }

  std::optional<Retained> find(const std::string& uuid) {
    const std::vector<Retained> all = list();
    const auto found = std::ranges::find(all, uuid, [](const Retained& one) { return one.shown.uuid; });
    return found == all.end() ? std::nullopt : std::optional(*found);
  }

  std::vector<std::string> findObstacles(const std::string& uuid, const std::optional<Retained>& table) {
    std::vector<std::string> obstacles;
    if (!table) {
      for (const TextRow& row : link_.query(
               {"SELECT database, name FROM system.tables WHERE uuid = {uuid:UUID}", {{"uuid", uuid}}}))
        obstacles.push_back(fmt::format("it is {}.{}, which is no retained generation", row.text("database"),
                                        row.text("name")));
      return obstacles;
    }
    auto readers = alongside(link_, [&](Link& other) { return findReaders(other, table->shown, target_); });
    auto dependents = alongside(link_, [&](Link& other) { return findDependents(other, table->shown); });
    const std::optional<TableContents> contents = readTableContents(link_, table->shown.table);
    const std::optional<std::string> change = divergenceOf(table->generation, contents);
    if (contents && change) obstacles.push_back(fmt::format("someone {} after it was retained", *change));
    for (auto* found : {&dependents, &readers})
      std::ranges::move(found->get(), std::back_inserter(obstacles));
    return obstacles;
  }

  Link link_;
  TableName target_;
};

}  // namespace

std::unique_ptr<Generations> makeGenerations(ClientPool& pool, TableName target,
                                             const Cancellation& cancellation) {
  return std::make_unique<ClickHouseGenerations>(pool, std::move(target), cancellation);
}

}  // namespace waybill::clickhouse
