#include "load/run_status.h"

#include "load/claims.h"

namespace waybill {
namespace {

constexpr size_t kClosedRunsShown = 10;
constexpr size_t kClosedRunsSearched = 100'000;

std::string adviceFor(const RunRecord& run, bool alive) {
  if (run.closed)
    return run.state == RunState::Failed ? "nothing is left of it; run the job again" : "nothing to do";
  if (alive) return "it is running; wait for it, or stop its process";
  if (run.state == RunState::Succeeded || run.state == RunState::Failed) {
    return "only its stages are left; the next run or `waybill abort` drops them";
  }
  const std::string again =
      run.runId == run.key ? "run the same command again" : "run the job again with this run id";
  if (run.isPublished()) return "it has published; " + again + " to finish its evidence and cleanup";
  if (run.hasCompleteStages())
    return "its stages are complete; " + again + " to publish them, or `waybill abort` to drop them";
  return "it stopped before its stages were complete; run the job again, which extracts afresh";
}

std::vector<RunRecord> runsOf(const LoadJob& job, Journal& journal, size_t closedRuns) {
  std::vector<RunRecord> runs = journal.runs(closedRuns);
  std::erase_if(runs, [&](const RunRecord& run) { return !job.runId.empty() && run.runId != job.runId; });
  return runs;
}

}  // namespace

std::vector<RunStatus> listRuns(const LoadJob& job, Journal& journal) {
  std::vector<RunStatus> statuses;
  if (!journal.exists()) return statuses;
  for (const RunRecord& run :
       runsOf(job, journal, job.runId.empty() ? kClosedRunsShown : kClosedRunsSearched)) {
    const bool alive = !run.closed && isAlive(journal, run, false);
    statuses.push_back({run, alive, adviceFor(run, alive)});
  }
  return statuses;
}

std::vector<RunStatus> abortRuns(const LoadJob& job, Journal& journal) {
  std::vector<RunStatus> statuses;
  if (!journal.exists()) return statuses;
  journal.lockClaims();
  for (const RunRecord& seen : runsOf(job, journal, 0)) {
    const auto taken =
        isAlive(journal, seen, true) ? std::nullopt : journal.takeOver(seen, thisOwner(), job.lease);
    if (!taken) {
      statuses.push_back({seen, true, "not aborted, because it is running; stop its process first"});
    } else if (taken->isPublished() && taken->state != RunState::Succeeded) {
      statuses.push_back({*taken, false, "not aborted, because " + adviceFor(*taken, false)});
    } else {
      statuses.push_back({endRun(journal, *taken, "aborted"), false, "its stages are dropped"});
      statuses.back().run.closed = true;
    }
  }
  journal.unlockClaims();
  for (RunStatus& status : statuses) {
    if (status.run.closed) status.run.error = closeRun(journal, status.run).value_or(status.run.error);
  }
  return statuses;
}

}  // namespace waybill
