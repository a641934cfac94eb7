#include "sets/set_run.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/digest.h"
#include "core/random_key.h"
#include "load/claims.h"

namespace waybill::sets {
namespace {

constexpr std::chrono::hours kKeptFor{30 * 24};

bool anyLasts(const SetRecord& record) {
  return std::ranges::any_of(record.tables, &SetRecord::Table::lasts);
}

}  // namespace

SetRun::SetRun(const LoadSet& set, const Members& members, size_t target, Server& server,
               const Cancellation& cancellation)
    : members_(members),
      target_(target),
      commandHash_(fingerprint(set.command)),
      journal_(server, members.lockTimeout, cancellation) {
  Journal& journal = *journal_.journal;
  journal.create();
  journal.lockClaims();
  for (const RunRecord& seen : journal.runs(0)) {
    if (claimed_ || seen.jobHash != commandHash_ || !tryResume(seen)) forgetIfAbandoned(seen);
  }
  if (!claimed_) begin(set);
  run_.emplace(journal, *claimed_, cancellation);
  run_->advance(RunState::Staging, record_.toJson());
  run_->withJournal([](Journal& own) { own.unlockClaims(); });
}

std::string SetRun::keyOf(const TableName& table) const {
  return comparableName(members_.targets[target_].endpoint.kind, table);
}

bool SetRun::tryResume(const RunRecord& seen) {
  Journal& journal = *journal_.journal;
  std::optional<SetRecord> record = SetRecord::read(journal, seen.key);
  if (!record) return false;
  std::map<std::string, size_t> positions;
  for (size_t i = 0; i < record->tables.size(); ++i) positions.emplace(keyOf(record->tables[i].name), i);
  // Manifests in different folders may have one name.
  if (std::ranges::none_of(members_.all, [&](const Member& member) {
        return member.target == target_ && positions.contains(keyOf(member.name));
      }))
    return false;
  if (isAlive(journal, seen, true)) {
    throw Error(
        ErrorKind::Failed,
        fmt::format("the same command is running ({}, since {}); wait for it, or see `waybill status`",
                    seen.owner, formatInstant(seen.startedAt)));
  }

  record->firstStop = record->firstStop.value_or(seen.heartbeatAt);
  const bool expired =
      seen.readAt.nanos - record->firstStop->nanos >= Int128{members_.resumeMaxAge.count()} * 1'000'000;
  if (expired && !anyLasts(*record)) {
    discard(seen, "it stopped longer ago than resume_max_age, so its command loads afresh");
    return true;
  }
  claimed_ = journal.takeOver(seen, thisOwner(), members_.lease);
  if (!claimed_) throw Error(ErrorKind::Failed, "another process has just resumed the same command");
  resumedFrom_ = seen.startedAt;
  record_ = std::move(*record);
  positions_ = std::move(positions);
  enlist(expired);
  return true;
}

void SetRun::begin(const LoadSet& set) {
  const std::string key = randomKey();
  claimed_ = journal_.journal->add({.key = key,
                                    .runId = key,
                                    .job = set.name,
                                    .jobHash = commandHash_,
                                    .owner = thisOwner(),
                                    .lease = members_.lease});
  enlist(false);
}

void SetRun::forgetIfAbandoned(const RunRecord& seen) {
  if (!seen.leaseExpired() ||
      !seen.isOlderThan(std::max<std::chrono::milliseconds>(kKeptFor, members_.resumeMaxAge)))
    return;
  const std::optional<SetRecord> record = SetRecord::read(*journal_.journal, seen.key);
  if (!record || !anyLasts(*record)) discard(seen, "its command was not run again");
}

void SetRun::discard(const RunRecord& seen, const std::string& reason) {
  Journal& journal = *journal_.journal;
  if (const std::optional<RunRecord> run = journal.takeOver(seen, thisOwner(), members_.lease))
    closeRun(journal, endRun(journal, *run, reason));
}

void SetRun::enlist(bool expired) {
  for (const Member& member : members_.all) {
    if (member.target != target_) continue;
    const auto [position, isNew] = positions_.emplace(keyOf(member.name), record_.tables.size());
    if (isNew) record_.tables.push_back({member.name});
    SetRecord::Table& table = record_.tables[position->second];
    table.lasts = member.lasts();
    const bool changed = !isNew && !member.definition.keeps(table.definition);
    // A table that has to be empty cannot simply be loaded again, so its receipt must be looked at first.
    if (changed && !member.replaces) continue;
    if (changed || (!isNew && expired && !member.lasts())) ++table.round;
    table.definition = member.definition;
  }
}

SetRecord::Table& SetRun::entryOf(const Member& member) {
  return record_.tables[positions_.at(keyOf(member.name))];
}

std::string SetRun::runIdOf(const Member& member) {
  const std::lock_guard lock(mutex_);
  return fmt::format("set-{}-{}", claimed_->key, entryOf(member).round);
}

bool SetRun::isOutdated(const Member& member) {
  const std::lock_guard lock(mutex_);
  return !member.definition.keeps(entryOf(member).definition);
}

void SetRun::restart(const Member& member) {
  const std::lock_guard lock(mutex_);
  SetRecord::Table& table = entryOf(member);
  ++table.round;
  table.definition = member.definition;
  run_->advance(RunState::Staging, record_.toJson());
}

void SetRun::suspend(const std::string& error) {
  run_->end(RunState::Staging, error, false);
}

void SetRun::close(const std::string& error) {
  run_->withJournal([](Journal& journal) { journal.prune(kKeptFor); });
  run_->end(error.empty() ? RunState::Succeeded : RunState::Failed, error, true);
}

}  // namespace waybill::sets
