#include "clickhouse/attempts.h"

#include <fmt/core.h>

#include <algorithm>

#include "clickhouse/layout.h"
#include "clickhouse/server_lock.h"
#include "core/digest.h"
#include "core/random_key.h"
#include "core/text_list.h"

namespace waybill::clickhouse {
namespace {

constexpr size_t kAttemptDigits = 12;
/// No hex digit.
constexpr char kRetainingMark = 'r';

}  // namespace

Attempt Attempt::next(const std::string& runKey, bool retains) {
  std::string id = randomKey().substr(0, kAttemptDigits);
  if (retains) id.front() = kRetainingMark;
  return {runKey, id};
}

Attempt Attempt::of(const TableName& shadow) {
  const std::string& name = shadow.name;
  const size_t id = name.rfind('_');
  const size_t key = name.rfind('_', id - 1);
  return {name.substr(key + 1, id - key - 1), name.substr(id + 1)};
}

bool Attempt::retains() const {
  return id.starts_with(kRetainingMark);
}

TableName Attempt::shadow(const TableName& target) const {
  return {std::string(kOwnDatabase), fmt::format("{}{}_{}", shadowPrefix(target), runKey, id)};
}

TableName Attempt::retired() const {
  return {std::string(kOwnDatabase), fmt::format("retired_{}_{}", runKey, id)};
}

TableName Attempt::retained(const TableName& target) const {
  return {std::string(kOwnDatabase), fmt::format("retained_{}_{}", hashOf(target), id)};
}

std::string shadowPrefix(const TableName& target) {
  return fmt::format("shadow_{}_", hashOf(target));
}

TableName displacedTable(const std::string& runKey) {
  return {std::string(kOwnDatabase), "displaced_" + runKey};
}

std::string presenceLock(const RunRecord& run) {
  return fmt::format("waybill:run:{}:{}", run.key, run.fence);
}

std::string hashOf(const TableName& target) {
  return fingerprint(quoteTable(target));
}

std::vector<Attempt> Attempts::underWay() {
  std::vector<Attempt> attempts;
  for (const OwnTable& table : listOwnTables(link_, {shadowPrefix(target_)}))
    attempts.push_back(Attempt::of(table.name));
  return attempts;
}

std::optional<RunRecord> Attempts::findLiveRun(const std::vector<Attempt>& attempts) {
  for (const Attempt& attempt : attempts) {
    std::optional<RunRecord> run = journal_.find(attempt.runKey);
    if (run && run->state == RunState::Publishing && !run->leaseExpired() &&
        ServerLock::isHeld(link_, presenceLock(*run), {})) {
      return run;
    }
  }
  return std::nullopt;
}

void Attempts::retire(const Attempt& attempt) {
  renameTable(link_, attempt.shadow(target_), attempt.retired());
}

void Attempts::retireRival(const Attempt& attempt) {
  retire(attempt);
  const std::optional<RunRecord> run = journal_.find(attempt.runKey);
  if (run && run->closed) dropTables(link_, {attempt.retired()});
}

Attempts::Outcome Attempts::settle(const std::string& runKey, const std::optional<Commit>& known) {
  const std::string livePrefix = Attempt{runKey, ""}.shadow(target_).name;
  const std::string displaced = displacedTable(runKey).name;
  std::vector<std::string> prefixes{Attempt{runKey, ""}.retired().name, stagePrefix(runKey), displaced,
                                    livePrefix};
  const auto isLive = [&](const OwnTable& table) { return table.name.name.starts_with(livePrefix); };
  std::vector<OwnTable> tables = listOwnTables(link_, prefixes);
  if (std::ranges::any_of(tables, isLive)) {
    for (const OwnTable& table : tables) {
      if (isLive(table)) retire(Attempt::of(table.name));
    }
    prefixes.pop_back();
    tables = listOwnTables(link_, prefixes);
  }

  Outcome outcome;
  const bool isKnown = known && known->runKey == runKey;
  for (const Intent& intent : isKnown ? std::vector{known->intent} : journal_.intents(runKey)) {
    const TableName retired = Attempt{runKey, intent.attempt}.retired();
    const auto found =
        std::ranges::find(tables, retired.name, [](const OwnTable& one) { return one.name.name; });
    // Nothing is left under the attempt's name if it created the target, or if its table has been dropped.
    const bool exchanged = found == tables.end() ? isKnown || journal_.hasBeenTarget(intent.shadowUuid)
                                                 : found->uuid != intent.shadowUuid;
    if (!exchanged) continue;
    outcome.published = intent;
    if (found == tables.end()) continue;
    outcome.oldTable = retired;
    tables.erase(found);
  }
  if (outcome.published && !outcome.published->hasReceipt)
    journal_.addReceipt(runKey, outcome.published->attempt);
  std::vector<TableName> unused;
  for (const OwnTable& table : tables) {
    if (table.name.name == displaced) {
      outcome.hasDisplacedTable = true;
    } else {
      (table.name.name.starts_with(stagePrefix(runKey)) ? outcome.stages : unused).push_back(table.name);
    }
  }
  dropTables(link_, unused);
  return outcome;
}

std::vector<OwnTable> listOwnTables(Link& link, const std::vector<std::string>& prefixes) {
  std::vector<OwnTable> tables;
  for (const TextRow& row : selectOwnTables(link, "name, uuid", prefixes))
    tables.push_back({{std::string(kOwnDatabase), row.text("name")}, row.text("uuid")});
  return tables;
}

void dropTables(Link& link, const std::vector<TableName>& tables) {
  std::string names;
  for (const TableName& table : tables) appendItem(names, quoteTable(table));
  if (names.empty()) return;
  link.execute({.sql = "DROP TABLE IF EXISTS " + names,
                .settings = {{"database_atomic_wait_for_drop_and_detach_synchronously", "0"},
                             {"ignore_drop_queries_probability", "0"}}});
}

void renameTable(Link& link, const TableName& from, const TableName& to) {
  link.execute({fmt::format("RENAME TABLE IF EXISTS {} TO {}", quoteTable(from), quoteTable(to))});
}

}  // namespace waybill::clickhouse
