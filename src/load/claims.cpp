#include "load/claims.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <array>

#include "core/random_key.h"
#include "load/load_plan.h"

namespace waybill {
namespace {

constexpr std::chrono::milliseconds kKilledGrace{500};
/// How long the stages of another window wait for their own command to be run again.
constexpr std::chrono::hours kStagesKeptFor{7 * 24};

std::string hashJob(const LoadJob& job) {
  std::string text;
  const auto add = [&](const auto&... parts) {
    const auto addOne = [&](const std::string& part) { text += fmt::format("{}:{}", part.size(), part); };
    (addOne(fmt::format("{}", parts)), ...);
  };
  // Journals hold the hash, so an option that a job does not use must leave it as it is.
  const auto addIfSet = [&]<class... Parts>(std::string_view label, const Parts&... parts) {
    if (((parts != Parts{}) || ...)) add(label, parts...);
  };
  add(job.source.database, job.source.user, job.sourceTable.schema, job.sourceTable.name, job.sourceQuery,
      job.sourceFinal, job.requireEmptyTarget, job.timeZone.name(), static_cast<int>(job.verification));
  for (const auto& [name, value] : job.source.settings) add("setting", name, value);
  for (const ColumnOptions& column : job.columns) {
    add("column", column.name, column.exclude, column.rename, column.type, column.asJson,
        static_cast<int>(column.rules.rounding), column.rules.pad);
    addIfSet("as", column.asText, column.length, static_cast<int>(column.rules.offsets),
             static_cast<int>(column.rules.zeroDates));
    addIfSet("empty", column.rules.nullsEmptyStrings);
  }
  addIfSet("rules", static_cast<int>(job.rules.rounding), job.rules.pad, static_cast<int>(job.rules.offsets),
           static_cast<int>(job.rules.zeroDates), job.stringLength);
  addIfSet("empties", job.rules.nullsEmptyStrings);
  addIfSet("read", job.lockSource, job.quietSource);
  addIfSet("design", job.design.partitionBy, job.design.engine);
  for (const std::string& item : job.design.orderBy) add("order", item);
  for (const Gate& gate : job.gates) {
    add("gate", gate.id, static_cast<int>(gate.type), gate.blocking, gate.onSource, gate.threshold,
        gate.tolerance, gate.toleranceIsPercent, gate.maxAge.count(), gate.sql);
    for (const std::string& column : gate.columns) add("column", column);
    for (const std::string& value : gate.values) add("value", value);
  }
  return fingerprint(text);
}

/// The part of `describeSource` after the server.
std::string relationOf(const LoadJob& job) {
  return job.sourceQuery.empty() ? " " + job.sourceTable.describe()
                                 : " query " + fingerprint(job.sourceQuery);
}

bool hasEnded(const RunRecord& run) {
  return run.state == RunState::Succeeded || run.state == RunState::Failed;
}

bool mayStillPublish(const RunRecord& run) {
  return !run.isPublished() && run.state != RunState::Failed;
}

void store(Journal& journal, const RunRecord& run, RunState from) {
  if (journal.update(run, from, std::nullopt)) return;
  throw Error(ErrorKind::Failed, fmt::format("run {} was taken over by yet another process", run.runId));
}

}  // namespace

std::string describeSource(const LoadJob& job) {
  return job.source.describe() + relationOf(job);
}

std::string thisOwner() {
  std::array<char, 256> host{};
  gethostname(host.data(), host.size() - 1);
  return fmt::format("process {} on {}", getpid(), host.data());
}

bool isAlive(Journal& journal, const RunRecord& run, bool waitForKilled) {
  return !run.leaseExpired() &&
         journal.ownerIsConnected(run, waitForKilled ? kKilledGrace : std::chrono::milliseconds(0));
}

RunRecord endRun(Journal& journal, RunRecord run, const std::string& reason) {
  if (hasEnded(run)) return run;
  const RunState from = run.state;
  run.state = run.isPublished() ? RunState::Succeeded : RunState::Failed;
  if (run.state == RunState::Failed)
    run.error = run.error.empty() ? reason : reason + "; before that: " + run.error;
  store(journal, run, from);
  return run;
}

std::optional<std::string> closeRun(Journal& journal, RunRecord run) {
  std::optional<std::string> displaced =
      run.isPublished() ? journal.findDisplacedRows(run.key) : std::nullopt;
  journal.dropStages(run.key);
  run.closed = true;
  run.error = displaced.value_or(run.error);
  store(journal, run, run.state);
  return displaced;
}

Claims::Claims(const LoadJob& job, Journal& journal, LoadObserver& observer,
               std::vector<std::string>& warnings)
    : job_(job),
      journal_(journal),
      observer_(observer),
      warnings_(warnings),
      scope_(scopeOf(job)),
      jobHash_(hashJob(job)) {}

bool Claims::isOwnRun(const RunRecord& run) const {
  if (!run.scope.sameAs(scope_)) return false;
  if (!job_.runId.empty()) return run.runId == job_.runId;
  return run.runId == run.key && run.jobHash == jobHash_ && !run.isOlderThan(job_.resumeMaxAge);
}

bool Claims::conflictsWith(const RunRecord& run) const {
  return run.scope.overlaps(scope_) || run.runId == job_.runId;
}

bool Claims::canResume(const RunRecord& run) {
  if (!isOwnRun(run) || hasEnded(run)) return false;
  if (!run.isPublished() && (!run.hasCompleteStages() || run.jobHash != jobHash_)) return false;
  // A run id says that it is the same run. Without one, only the same server makes it so.
  if (!job_.runId.empty()) return true;
  const std::string evidence = journal_.evidence(run.key).value_or("");
  try {
    return Evidence::fromJson(evidence).source == describeSource(job_);
  } catch (const Error&) {
    return false;
  }
}

std::optional<Receipt> Claims::ownReceipt() {
  std::optional<Receipt> receipt = job_.runId.empty() ? std::nullopt : journal_.receiptOfRunId(job_.runId);
  if (receipt && !receipt->scope.sameAs(scope_)) {
    throw Error(ErrorKind::Usage,
                fmt::format("run id {} has already published {} of this table; give another id to load {}",
                            job_.runId, receipt->scope.describe(), scope_.describe()));
  }
  if (receipt && !receipt->source.ends_with(relationOf(job_))) {
    throw Error(
        ErrorKind::Usage,
        fmt::format("run id {} has already published this table from {}; give another id to load it from{}",
                    job_.runId, receipt->source, relationOf(job_)));
  }
  return receipt;
}

void Claims::deal(const RunRecord& seen, Inheritance& inheritance, std::vector<RunRecord>& ended) {
  // Once this job has its answer it will not read the source, so it need not displace anyone.
  const bool competes = conflictsWith(seen) && (!inheritance.receipt || seen.runId == job_.runId);
  if (isAlive(journal_, seen, competes)) {
    if (!competes || !mayStillPublish(seen)) return;
    metRival_ = true;
    throw Error(
        ErrorKind::Failed,
        fmt::format("run {} ({}, since {}) is loading {} of this table; wait for it, or see `waybill status`",
                    seen.runId, seen.owner, formatInstant(seen.startedAt), seen.scope.describe()));
  }
  const bool ownerMayReturn = !hasEnded(seen) && (seen.hasCompleteStages() || seen.isPublished());
  if (!competes && ownerMayReturn && !seen.isOlderThan(kStagesKeptFor)) return;
  // An owner without a connection may only be reconnecting, and this one is not in our way.
  if (!competes && !hasEnded(seen) && !seen.leaseExpired()) return;

  const std::optional<RunRecord> run = journal_.takeOver(seen, thisOwner(), job_.lease);
  if (!run) return;
  if (!inheritance.run && canResume(*run)) {
    inheritance.run = run;
    inheritance.recovery = run->isPublished() ? Recovery::Finished : Recovery::Resumed;
    return;
  }
  if (competes && mayStillPublish(*run)) {
    observer_.note(
        fmt::format("reextract_required: run {} stopped while {} and cannot be resumed; dropping its stages",
                    run->runId, nameOf(run->state)));
    if (!inheritance.run) inheritance.recovery = Recovery::ReextractRequired;
  }
  ended.push_back(endRun(journal_, *run,
                         "reextract_required: its owner stopped while " + std::string(nameOf(run->state))));
}

Inheritance Claims::recover() {
  Inheritance inheritance;
  if (!journal_.exists()) return inheritance;
  inheritance.receipt = ownReceipt();
  if (!journal_.runs(0).empty()) {
    std::vector<RunRecord> ended;
    journal_.lockClaims();
    for (const RunRecord& run : journal_.runs(0)) deal(run, inheritance, ended);
    journal_.unlockClaims();
    for (const RunRecord& run : ended) {
      Problems problems;
      const auto close = [&] {
        if (const auto displaced = closeRun(journal_, run))
          warnings_.push_back(fmt::format("run {}: {}", run.runId, *displaced));
      };
      if (collectFailure(problems, close)) continue;
      warnings_.push_back(fmt::format("the stages of run {} are left for a later run to drop: {}", run.runId,
                                      problems.messages()[0]));
    }
  }
  if (inheritance.receipt && !inheritance.run) inheritance.recovery = Recovery::AlreadyPublished;
  return inheritance;
}

std::optional<RunRecord> Claims::begin() {
  journal_.create();
  journal_.lockClaims();
  const std::vector<RunRecord> open = journal_.runs(0);
  const auto competes = [&](const RunRecord& run) { return mayStillPublish(run) && conflictsWith(run); };
  std::optional<RunRecord> added;
  if (std::none_of(open.begin(), open.end(), competes) && !ownReceipt()) {
    const std::string key = randomKey();
    added = journal_.add({.key = key,
                          .runId = job_.runId.empty() ? key : job_.runId,
                          .job = job_.name,
                          .jobHash = jobHash_,
                          .scope = scope_,
                          .owner = thisOwner(),
                          .lease = job_.lease});
  }
  journal_.unlockClaims();
  return added;
}

}  // namespace waybill
