#include "clickhouse/publication.h"

#include <fmt/core.h>

#include <algorithm>
#include <random>

#include "clickhouse/alongside.h"
#include "clickhouse/kept_rows.h"
#include "clickhouse/lasting_table.h"
#include "clickhouse/publication_checks.h"
#include "clickhouse/shadow_query.h"
#include "clickhouse/stages.h"
#include "core/number_text.h"

namespace waybill::clickhouse {
namespace {

constexpr int kTableExists = 57;
/// Each holds a block of up to 256 MiB on the server.
constexpr size_t kMostInsertThreads = 4;

/// Uneven, so that two attempts that have both stepped back do not meet again.
std::chrono::milliseconds pauseBetweenTries() {
  return std::chrono::milliseconds(50 + std::random_device()() % 100);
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
    if (error.kind() != ErrorKind::Failed || readTableState(link_, attempt_.shadow(layout_.table))) throw;
    throw Error(ErrorKind::Transient, "another process ended this attempt to publish");
  }
}

void Publication::refuseChange(std::string_view what) const {
  throw Error(ErrorKind::Failed, fmt::format("target {} {} during the load", layout_.table.describe(), what));
}

std::optional<uint64_t> Publication::begin(const Replacement& replacement) {
  if (replacement.window) window_ = layout_.conditionFor(*replacement.window);
  awaitTurn(replacement.lockTimeout);
  if (!target_) return 0;
  checkTarget();
  if (replacement.requireEmpty && target_->rows > 0) refuseChange("received rows");
  if (window_.empty()) return target_->rows;
  return whileShadowLasts([&] { return keepRowsOutsideWindow(); });
}

void Publication::awaitTurn(std::chrono::milliseconds lockTimeout) {
  const Cancellation patience(lockTimeout);
  targetExists_ = layout_.found.has_value();
  std::optional<std::string> obstacle = tryTurn();
  while (obstacle) {
    if (patience.requested()) throw Error(ErrorKind::LockTimeout, *obstacle);
    link_.cancellation().sleepFor(pauseBetweenTries());
    obstacle = findObstacle(attempts_.underWay());
    if (!obstacle) obstacle = tryTurn();
  }
}

std::optional<std::string> Publication::tryTurn() {
  attempt_ = Attempt::next(run_.key, guard_.has_value());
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
  auto holdsFence = journal_.askForFence(run_);
  std::vector<std::string> prefixes{shadowPrefix(layout_.table)};
  if (layout_.linksStages) prefixes.push_back(stagePrefix(run_.key));
  std::optional<TableState> created;
  std::vector<Attempt> others;
  stages_.clear();
  for (TableState& table : readOwnTables(link_, prefixes)) {
    if (table.name.name == name.name) {
      created = std::move(table);
    } else if (table.name.name.starts_with(prefixes.front())) {
      others.push_back(Attempt::of(table.name));
    } else {
      stages_.push_back(std::move(table));
    }
  }
  if (!holdsFence.get()) {
    dropTables(link_, {name});
    throw Error(ErrorKind::Failed, "another process has taken the run over");
  }
  if (created && created->definition.empty()) dropUndefined(link_, name);
  std::optional<std::string> obstacle = findObstacle(std::move(others));
  if (!obstacle) {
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

std::optional<std::string> Publication::findObstacle(std::vector<Attempt> others) {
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
  if (!window_.empty() && target_ && target_->unfinishedMutations > 0)
    return "a mutation of it has not finished; see system.mutations";
  return std::nullopt;
}

void Publication::readTarget() {
  // A table that was to be created may have been made meanwhile, by the run of another window.
  const std::optional<TableState> known =
      layout_.found ? layout_.found : readTableState(link_, layout_.table);
  if (known) feeders_ = askForFeeders(link_, *known, options_);
  target_ = known ? readTableContents(link_, layout_.table) : std::nullopt;
  targetExists_ = target_.has_value();
  if (guard_) guard_->checkTarget(target_);
  if (!target_ && layout_.found) refuseChange("was dropped");
}

void Publication::checkTarget() {
  const bool isAsAdmitted = layout_.found && layout_.found->definition == target_.value().definition;
  if (!isAsAdmitted && readShape(link_, layout_.table) != layout_.plan.shape)
    refuseChange("changed its columns");
  Problems problems;
  checkTable(target_.value(), feeders_.get(), options_, problems);
  if (!problems.empty()) throw Error(ErrorKind::Failed, problems.messages().front());
}

uint64_t Publication::keepRowsOutsideWindow() {
  const TableContents& target = target_.value();
  Shadow& shadow = shadow_.value();
  const uint64_t removed = keepRowsOutside(link_, target, window_, shadow);
  if (guard_) guard_->weighKeptRows(shadow.state().name);
  if (!target.keepsEveryRow()) return removed;
  keptRows_ = countRows(link_, shadow.state().name);
  if (keptRows_ + removed == target.rows) return removed;
  // If another writer explains the difference, it is reported after the exchange.
  const std::optional<TableContents> now = readTableContents(link_, layout_.table);
  if (!now) refuseChange("was dropped");
  if (!target.mark().changeUntil(now->mark()))
    requireRows("with the target's parts", keptRows_, target.rows - removed);
  return removed;
}

/// The table may have been altered since the stages were built like it.
bool Publication::canLink(const std::vector<TableName>& stages) const {
  const auto isAlike = [&](const TableState& stage) { return shadow_.value().isBuiltLike(stage); };
  return stages_.size() >= stages.size() && std::ranges::all_of(stages_, isAlike);
}

uint64_t Publication::insert(const StagedRows& staged) {
  std::vector<TableName> stages;
  stages.reserve(staged.stages.size());
  for (const uint32_t stage : staged.stages) stages.push_back(stageTable(run_.key, stage));
  return whileShadowLasts([&]() -> uint64_t {
    Shadow& shadow = shadow_.value();
    const TableName& name = shadow.state().name;
    uint64_t written = 0;
    if (canLink(stages)) {
      shadow.linkUnpartitioned(stages);
    } else if (!stages.empty()) {
      Query statement = layout_.insertStatement(name, stages, run_);
      statement.settings["deduplicate_insert_select"] = "disable";
      // By default the server sorts and compresses on one thread, and nothing else is left to overlap that.
      if (const std::string threads = "max_insert_threads";
          link_.profile().has(threads) && link_.profile().settings.at(threads).value == "0")
        statement.settings[threads] = std::to_string(std::min(stages.size(), kMostInsertThreads));
      written = link_.execute(std::move(statement));
    }
    if (guard_) guard_->weighNewRows(name);
    shadow.seal();
    return shadow.state().keepsEveryRow() ? countRows(link_, name) - keptRows_ : written;
  });
}

uint64_t Publication::countFaults(const Gate& gate) {
  return whileShadowLasts([&] {
    return faultsIn(queryAsPublished(link_, gate.sql, layout_.table, shadow_.value().state().name));
  });
}

uint64_t Publication::readReplacement(const std::function<void(const Batch&)>& onBatch) {
  const std::string table = quoteTable(shadow_.value().state().name);
  return whileShadowLasts([&] {
    return readStagedColumns(link_, layout_, window_.empty() ? table : table + " WHERE " + window_,
                             "the new table", onBatch);
  });
}

Intent Publication::intent() const {
  return {attempt_.id, shadow_.value().state().uuid, target_ ? std::optional(target_->mark()) : std::nullopt};
}

bool Publication::record(const Receipt& receipt) {
  if (guard_) whileShadowLasts([&] { guard_->record(attempt_, run_.runId); });
  // Only to tell early: any takeover since the look in `tryTurn` retires the shadow.
  auto holdsFence = journal_.askForFence(run_);
  journal_.addIntent(intent(), receipt, run_.startedAt);
  return holdsFence.get();
}

Commit Publication::commit() {
  try {
    target_ ? shadow_.value().exchangeWith(layout_.table) : shadow_.value().renameTo(layout_.table);
  } catch (const ServerError& error) {
    if (error.code() != kUnknownTable && error.code() != kTableExists) throw;
    throw Error(ErrorKind::Transient, fmt::format("another process came in between: {}", error.what()));
  }
  std::future<void> retiring;
  if (target_)
    retiring = alongside(link_, [&](Link& other) { Attempts(other, layout_.table).retire(attempt_); });
  journal_.addReceipt(run_.key, attempt_.id);
  if (retiring.valid()) retiring.get();
  Commit commit{run_.key, intent()};
  commit.intent.hasReceipt = true;
  return commit;
}

}  // namespace waybill::clickhouse
