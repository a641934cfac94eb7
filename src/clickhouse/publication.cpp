#include "clickhouse/publication.h"

#include <fmt/core.h>

#include <random>

#include "clickhouse/publication_checks.h"
#include "clickhouse/shadow_query.h"
#include "core/number_text.h"

namespace waybill::clickhouse {
namespace {

constexpr int kTableExists = 57;
constexpr int kUnknownTable = 60;

/// Uneven, so that two attempts that have both stepped back do not meet again.
std::chrono::milliseconds pauseBetweenTries() {
  return std::chrono::milliseconds(50 + std::random_device()() % 100);
}

/// In the column's own type, so that the server can pass over the parts that the window does not touch.
std::string timeConstant(const DataType& column, int64_t ticks) {
  const std::string_view type = TypeCall(column.bareName).name;
  if (type == "DateTime64")
    return fmt::format("reinterpret(toInt64({}), 'DateTime64({})')", ticks, column.type.scale);
  if (type == "DateTime") return fmt::format("toDateTime({}, 'UTC')", ticks);
  return fmt::format("to{}('1970-01-01') + toInt32({})", type, ticks);
}

void requireRows(std::string_view when, uint64_t found, uint64_t expected) {
  if (found == expected) return;
  throw Error(ErrorKind::Failed,
              fmt::format("verification failed: {}, the new table has {} rows instead of {}", when,
                          formatCount(found), formatCount(expected)));
}

}  // namespace

/// Another run retires the shadow if this one seems dead. That is a reason to try again.
template <class Step>
auto Publication::whileShadowLasts(Step step) {
  try {
    return step();
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::Failed || readTableState(link_, attempt_.shadow(layout_.table), false))
      throw;
    throw Error(ErrorKind::Transient, "another process ended this attempt to publish");
  }
}

void Publication::refuseChange(std::string_view what) const {
  throw Error(ErrorKind::Failed, fmt::format("target {} {} during the load", layout_.table.describe(), what));
}

std::optional<uint64_t> Publication::begin(const Replacement& replacement) {
  awaitTurn(replacement);
  if (!target_) return 0;
  checkTarget();
  const uint64_t rows = countRows(link_, layout_.table);
  if (replacement.requireEmpty && rows > 0) refuseChange("received rows");
  replaced_ = target_->mark(rows);
  if (!replacement.window) return rows;
  return whileShadowLasts([&] { return keepRowsOutside(*replacement.window, rows); });
}

void Publication::awaitTurn(const Replacement& replacement) {
  const bool linksTarget = replacement.window.has_value();
  const Cancellation patience(replacement.lockTimeout);
  targetExists_ = layout_.found.has_value();
  std::optional<std::string> obstacle = tryTurn(linksTarget);
  while (obstacle) {
    if (patience.requested()) throw Error(ErrorKind::LockTimeout, *obstacle);
    link_.cancellation().sleepFor(pauseBetweenTries());
    obstacle = findObstacle(attempts_.underWay(), linksTarget);
    if (!obstacle) obstacle = tryTurn(linksTarget);
  }
}

std::optional<std::string> Publication::tryTurn(bool linksTarget) {
  attempt_ = Attempt::next(run_.key);
  const TableName name = attempt_.shadow(layout_.table);
  const bool copiesTarget = targetExists_;
  try {
    link_.execute({copiesTarget
                       ? fmt::format("CREATE TABLE {} AS {}", quoteTable(name), quoteTable(layout_.table))
                       : layout_.createStatement(name)});
  } catch (const ServerError&) {
    readTarget();
    if (target_) checkTarget();
    throw;
  }
  // The order matters: whoever raises the fence or creates a shadow after these looks will find this one.
  if (!journal_.holdsFence(run_)) {
    dropTables(link_, {name});
    throw Error(ErrorKind::Failed, "another process has taken the run over");
  }
  std::vector<Attempt> others = attempts_.underWay();
  std::erase(others, attempt_);
  std::optional<std::string> obstacle = findObstacle(std::move(others), linksTarget);
  if (!obstacle) {
    std::optional<TableState> created = readTableState(link_, name, false);
    if (created && copiesTarget == targetExists_ &&
        (!target_ || target_->definition == created->definition)) {
      whileShadowLasts([&] { shadow_.emplace(link_, std::move(*created)); });
      return std::nullopt;
    }
    obstacle = "its definition keeps changing, or `CREATE TABLE ... AS` does not copy all of it";
  }
  dropTables(link_, {name});
  return obstacle;
}

std::optional<std::string> Publication::findObstacle(std::vector<Attempt> others, bool linksTarget) {
  // Two runs that each had a failed attempt would otherwise wait for one another.
  const auto isOurs = [&](const Attempt& other) { return other.runKey == run_.key; };
  for (const Attempt& other : others) {
    if (isOurs(other)) attempts_.retire(other);
  }
  std::erase_if(others, isOurs);
  if (const std::optional<RunRecord> rival = attempts_.findLiveRun(others))
    return fmt::format("run {} ({}) is publishing it", rival->runId, rival->owner);
  for (const Attempt& other : others) attempts_.retireRival(other);
  readTarget();
  // The shadow would get the parts, and not the mutation that they are waiting for.
  if (linksTarget && target_ && target_->unfinishedMutations > 0)
    return "a mutation of it has not finished; see system.mutations";
  return std::nullopt;
}

void Publication::readTarget() {
  // A table that was to be created may have been made meanwhile, by the run of another window.
  target_ = readTableState(link_, layout_.table, true);
  targetExists_ = target_.has_value();
  if (!target_ && layout_.found) refuseChange("was dropped");
}

void Publication::checkTarget() {
  if (readShape(link_, layout_.table) != layout_.plan.shape) refuseChange("changed its columns");
  Problems problems;
  checkTable(link_, target_.value(), options_, problems);
  if (!problems.empty()) throw Error(ErrorKind::Failed, problems.messages().front());
}

std::string Publication::conditionFor(const TargetWindow& window) const {
  const Layout::Staged& column = layout_.staged.at(window.column);
  const std::string name = quoteName(column.name);
  std::string condition = fmt::format("{} >= {}", name, timeConstant(column.type, window.ticks.start));
  if (window.ticks.end)
    condition += fmt::format(" AND {} < {}", name, timeConstant(column.type, *window.ticks.end));
  return column.type.type.nullable ? fmt::format("{} IS NOT NULL AND {}", name, condition) : condition;
}

uint64_t Publication::keepRowsOutside(const TargetWindow& window, uint64_t targetRows) {
  Shadow& shadow = shadow_.value();
  shadow.link(layout_.table);
  const uint64_t linked = countRows(link_, shadow.state().name);
  if (linked != targetRows && shadow.state().keepsEveryRow()) {
    // If another writer explains the difference, it is reported after the exchange.
    readTarget();
    if (!replaced_.value().changeUntil(target_.value().mark(countRows(link_, layout_.table))))
      requireRows("with the target's parts", linked, targetRows);
  }
  const uint64_t removed = shadow.remove(conditionFor(window));
  keptRows_ = linked - removed;
  return removed;
}

uint64_t Publication::insert(const StagedRows& staged) {
  std::vector<TableName> stages;
  stages.reserve(staged.stages.size());
  for (const uint32_t stage : staged.stages) stages.push_back(stageTable(run_.key, stage));
  return whileShadowLasts([&]() -> uint64_t {
    Shadow& shadow = shadow_.value();
    const TableName& name = shadow.state().name;
    uint64_t written = 0;
    if (!stages.empty()) {
      // The table may have been altered since the stages were built like it.
      const auto first = layout_.linksStages ? readTableState(link_, stages[0], false) : std::nullopt;
      if (first && shadow.isBuiltLike(*first)) {
        shadow.linkUnpartitioned(stages);
      } else {
        Query statement = layout_.insertStatement(name, stages, run_);
        statement.settings["deduplicate_insert_select"] = "disable";
        written = link_.execute(std::move(statement));
      }
    }
    shadow.seal();
    return shadow.state().keepsEveryRow() ? countRows(link_, name) - keptRows_ : written;
  });
}

uint64_t Publication::countFaults(const Gate& gate) {
  return whileShadowLasts([&] {
    return faultsIn(queryAsPublished(link_, gate.sql, layout_.table, shadow_.value().state().name));
  });
}

bool Publication::record(const Receipt& receipt) {
  journal_.addIntent({attempt_.id, shadow_.value().state().uuid, replaced_}, receipt, run_.startedAt);
  // A takeover from here on retires the shadow.
  return journal_.holdsFence(run_);
}

void Publication::commit() {
  try {
    target_ ? shadow_.value().exchangeWith(layout_.table) : shadow_.value().renameTo(layout_.table);
  } catch (const ServerError& error) {
    if (error.code() != kUnknownTable && error.code() != kTableExists) throw;
    throw Error(ErrorKind::Transient, fmt::format("another process came in between: {}", error.what()));
  }
  journal_.addReceipt(run_.key, attempt_.id);
  if (target_) attempts_.retire(attempt_);
}

}  // namespace waybill::clickhouse
