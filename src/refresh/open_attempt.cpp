#include "refresh/open_attempt.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/number_text.h"
#include "load/run_status.h"

namespace waybill::refresh {
namespace {

/// Whether the same rows would fail in the same way again.
bool isFinal(ErrorKind kind) {
  return kind != ErrorKind::Transient && kind != ErrorKind::LockTimeout && kind != ErrorKind::Interrupted;
}

}  // namespace

LoadJob OpenAttempt::loadJob() const {
  LoadJob job = tables_.model.publication;
  job.runId = "dbt-" + attempt_.key;
  job.sourceTable = context_.store().imageOf(attempt_, Image::After);
  job.quietSource = true;
  job.window = windowOfDay(tables_.model.eventTime, attempt_.day);
  job.verification = Verification::Content;
  job.generations = {head_.generation, tables_.model.budgets.shadowBytes};
  return job;
}

void OpenAttempt::store(AttemptState state) {
  attempt_.state = state;
  tables_.claim.advance(attempt_);
}

void OpenAttempt::merge() {
  attempt_.outcome = MergeOutcome::CommitUnknown;
  store(AttemptState::Preparing);
  try {
    const std::optional<Attempt> merged = tables_.table->merge(tables_.claim.fence(), attempt_);
    if (!merged) tables_.claim.throwLost();
    attempt_ = *merged;
  } catch (const Error&) {
    context_.tidy("SQL Server's outcome is left for the next run to read", [&] { settleMerge(); });
    if (attempt_.outcome != MergeOutcome::CommittedWithImages) throw;
  }
}

void OpenAttempt::settleMerge() {
  const std::optional<Attempt> settled =
      context_.ask(&RefreshStore::settleMerge, tables_.claim.fence(), attempt_);
  if (!settled) tables_.claim.throwLost();
  attempt_ = *settled;
}

void OpenAttempt::seal(const Digest& digest) {
  const std::string sum = formatHex(digest.sum);
  if (digest.rows != attempt_.rows || (!attempt_.seal.empty() && attempt_.seal != sum))
    throw Error(ErrorKind::Failed, "the after image no longer has the rows that were sealed");
  attempt_.seal = sum;
  attempt_.error.clear();
  store(AttemptState::Prepared);
}

void OpenAttempt::publish(TimeBudget& budget) {
  if (attempt_.rows == 0) {
    seal({});
    budget.stop();
    return complete(head_.generation);
  }
  // Once COMMITTING is stored under the fence, whoever takes over knows that it must ask the target.
  const auto beforeCommit = [&] {
    budget.stop();
    store(AttemptState::Committing);
  };
  const LoadReport report = tables_.load(
      loadJob(), [&](const Digest& digest) { seal(digest); }, beforeCommit);
  const bool mayHavePublished = attempt_.mayHavePublished() || report.targetState != TargetState::Unchanged;
  if (!mayHavePublished || !completeIfPublished(report)) tables_.throwFailure(report);
}

Succession OpenAttempt::readSuccession() {
  const std::unique_ptr<Generations> generations = tables_.generations();
  Succession succession = generations->successionOf(loadJob().runId);
  if (succession.outcome != Succession::Outcome::NotPublished) return succession;
  const std::optional<Generation> current = generations->current();
  if (current && current->uuid == attempt_.oldGeneration && attempt_.newGeneration.empty()) return succession;
  return {.outcome = Succession::Outcome::Unproven,
          .doubt = "the target has no record of it, and is not the table that it was"};
}

bool OpenAttempt::completeIfPublished(const std::optional<LoadReport>& report) {
  const bool wasProven = !attempt_.newGeneration.empty();
  // This is what a failure from here on leaves.
  attempt_.state = wasProven ? AttemptState::CommittedIncomplete : AttemptState::CommitUnknown;
  const Succession succession = context_.retried([&] { return readSuccession(); });
  if (succession.outcome == Succession::Outcome::NotPublished) {
    store(AttemptState::Prepared);
    return false;
  }
  if (succession.outcome == Succession::Outcome::Unproven) {
    throw Blocked(kCommitUnknown, fmt::format("it cannot be proven whether day {} was published: {}. Look at "
                                              "{}; `waybill dbt adopt` then compares both tables "
                                              "and starts from a new baseline",
                                              attempt_.day, succession.doubt, head_.target.describe()));
  }
  attempt_.newGeneration = succession.next.uuid;
  store(AttemptState::TargetCommitted);
  attempt_.state = AttemptState::CommittedIncomplete;
  // A load that has published only finishes its cleanup when it is run again.
  const auto refuse = [] {
    throw Error(ErrorKind::Failed, "the target's journal no longer has the publication");
  };
  const bool isOver = report && (!report->failure || report->failure->kind != ErrorKind::Transient);
  const LoadReport last = isOver ? *report : tables_.load(loadJob(), nullptr, refuse);
  if (last.failure) tables_.throwFailure(last);
  complete(succession.next);
  return true;
}

void OpenAttempt::complete(const Generation& generation) {
  Head head = head_;
  head.generation = generation;
  head.rows += attempt_.insertedRows;
  head.checkpoint = std::max(head.checkpoint, attempt_.day);
  attempt_.newGeneration = generation.uuid;
  attempt_.state = AttemptState::Complete;
  attempt_.open = false;
  attempt_.error.clear();
  tables_.claim.advance(attempt_, {.head = head});
  head_ = head;
}

void OpenAttempt::noteFailure(const Error& error) {
  // Either may be under way, and only the server knows.
  if (attempt_.outcome == MergeOutcome::CommitUnknown || attempt_.state == AttemptState::Complete) return;
  attempt_.error = error.what();
  attempt_.open = attempt_.outcome == MergeOutcome::CommittedWithImages;
  const bool ends = !attempt_.mayHavePublished() && (!attempt_.open || isFinal(error.kind()));
  context_.tidy("the failure could not be recorded",
                [&] { store(ends ? AttemptState::FailedPreCommit : attempt_.state); });
  if (ends && attempt_.open)
    context_.tidy("the stages are left for a later run to drop", [&] { dropStages(); });
}

void OpenAttempt::settle() {
  if (attempt_.outcome == MergeOutcome::CommitUnknown) settleMerge();
  if (attempt_.outcome != MergeOutcome::CommittedWithImages) {
    attempt_.open = false;
    attempt_.error = "its process stopped before SQL Server committed";
    store(AttemptState::FailedPreCommit);
  } else if (attempt_.mayHavePublished()) {
    completeIfPublished(std::nullopt);
  }
}

void OpenAttempt::dropStages() {
  const LoadJob job = loadJob();
  const std::unique_ptr<StagedSink> sink = tables_.target().sink(job.sinkOptions(), context_.patience());
  sink->resolveName();
  abortRuns(job, *sink->openJournal());
}

void OpenAttempt::undo() {
  dropStages();
  Attempt undone = superseded();
  undone.restored = true;
  // Should the reply be lost, the step of `noteFailure` must not reopen what was restored.
  undone.step += 2;
  if (!tables_.table->restore(tables_.claim.fence(), undone)) tables_.claim.throwLost();
  attempt_ = undone;
}

void OpenAttempt::warnOfUndoing() const {
  context_.report().warnings.push_back(
      fmt::format("{}: the unfinished refresh of {} was undone in SQL Server; refresh that day again",
                  tables_.model.id, attempt_.day));
}

Attempt OpenAttempt::superseded() const {
  Attempt closed = attempt_;
  closed.open = false;
  if (!closed.mayHavePublished()) closed.state = AttemptState::FailedPreCommit;
  if (closed.error.empty()) closed.error = "it was left unfinished, and another run took its place";
  return closed;
}

}  // namespace waybill::refresh
