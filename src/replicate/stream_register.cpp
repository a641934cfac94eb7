#include "replicate/stream_register.h"

#include <fmt/core.h>

#include "core/digest.h"
#include "core/random_key.h"
#include "load/claims.h"
#include "ports/journal_row.h"

namespace waybill::replicate {
namespace {

constexpr std::chrono::milliseconds kLeavePatience{1000};
constexpr std::chrono::hours kRunsKeptFor{24};

}  // namespace

StreamRegister::StreamRegister(const ReplicateJob& job, Server& target, const Cancellation& cancellation)
    : job_(job),
      cancellation_(cancellation),
      sink_(target.sink({{std::string(kOwnSchema), "streams"}, job.lockTimeout}, cancellation)) {
  sink_->resolveName();
  journal_ = sink_->openJournal();
}

std::string StreamRegister::entryOf(const TableName& table) const {
  const TableName target = job_.loadOf(table).value().targetTable;
  return fingerprint(fmt::format("{}\n{}\n{}", target.schema, target.name,
                                 job_.mode == StreamMode::Log ? table.describe() : "")) +
         "\n";
}

std::vector<size_t> StreamRegister::sharedWith(const RunRecord& run, const std::vector<TableName>& tables) {
  const std::string entries = journal_->evidence(run.key).value_or("");
  std::vector<size_t> shared;
  for (size_t i = 0; i < tables.size(); ++i) {
    if (entries.find(entryOf(tables[i])) != std::string::npos) shared.push_back(i);
  }
  return shared;
}

std::map<size_t, std::string> StreamRegister::owners(const std::vector<TableName>& tables) {
  std::map<size_t, std::string> owners;
  if (!journal_->exists()) return owners;
  for (const RunRecord& run : journal_->runs(0)) {
    const std::vector<size_t> shared = sharedWith(run, tables);
    if (shared.empty() || !isAlive(*journal_, run, false)) continue;
    for (const size_t position : shared) owners[position] = run.owner;
  }
  return owners;
}

OwnedRun& StreamRegister::enter(const std::vector<TableName>& tables) {
  journal_->create();
  journal_->lockClaims();
  for (const RunRecord& run : journal_->runs(0)) {
    const std::vector<size_t> shared = sharedWith(run, tables);
    if (shared.empty() && !(run.leaseExpired() && run.isOlderThan(kRunsKeptFor))) continue;
    if (isAlive(*journal_, run, true)) {
      throw Error(ErrorKind::Failed,
                  fmt::format("{} is already replicating into {}, since {}; stop it first", run.owner,
                              job_.loadOf(tables[shared.at(0)]).value().targetTable.describe(),
                              formatInstant(run.startedAt)));
    }
    if (const std::optional<RunRecord> taken = journal_->takeOver(run, thisOwner(), job_.lease))
      closeRun(*journal_, endRun(*journal_, *taken, "its owner stopped"));
  }
  std::string entries;
  for (const TableName& table : tables) entries += entryOf(table);
  const std::string key = randomKey();
  run_.emplace(*journal_,
               journal_->add({.key = key,
                              .runId = key,
                              .job = job_.name,
                              .jobHash = fingerprint(entries),
                              .owner = thisOwner(),
                              .lease = job_.lease}),
               cancellation_);
  run_->advance(RunState::Staging, entries);
  run_->withJournal([](Journal& journal) { journal.unlockClaims(); });
  return *run_;
}

void StreamRegister::leave() {
  if (!run_) return;
  run_->continueWithin(patience_.emplace(kLeavePatience));
  try {
    run_->end(RunState::Succeeded, "", true);
    run_->withJournal([](Journal& journal) { journal.prune(kRunsKeptFor); });
  } catch (const Error&) {
    // The entry then shows no sign of life, which is as good.
  }
}

}  // namespace waybill::replicate
