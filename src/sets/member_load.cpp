#include "sets/member_load.h"

#include <fmt/core.h>

#include <algorithm>

#include "load/load.h"
#include "load/load_plan.h"

namespace waybill::sets {
namespace {

constexpr uint64_t kLeastChunkBytes = 2 * Limits::kMiB;

/// Alone, a load gives up workers to keep its chunks large. In a share of the memory it gives up chunk size
/// first, so that it can still use the workers that other tables leave.
Limits limitsWithin(Limits limits, uint64_t memoryLimit) {
  if (memoryLimit == limits.memoryLimit) return limits;
  limits.memoryLimit = memoryLimit;
  const uint32_t workers = std::min(limits.parallelism, limits.maxStagingTables);
  Problems unused;
  while (limits.maxBytes >= 2 * kLeastChunkBytes && fitBudget(limits, unused).workers < workers)
    limits.maxBytes /= 2;
  return limits;
}

class MemberLoad {
 public:
  MemberLoad(const SetContext& context, const Member& member, SetRun* run, const Share& share,
             TableReport& report)
      : context_(context), member_(member), run_(run), share_(share), report_(report) {}

  void proceed() {
    const LoadJob whole = member_.table->job(std::nullopt);
    const std::vector<std::optional<Interval>> windows = loadsOf(context_.set, whole);
    if (report_.publications.empty() && (run_ == nullptr || run_->resumedFrom()))
      checkEarlierLoads(whole, windows);
    while (report_.publications.size() < windows.size() && !report_.failure)
      load(windows[report_.publications.size()]);
  }

 private:
  std::string runIdOf(const std::optional<Interval>& window) const {
    const std::string id = run_ == nullptr ? context_.set.runId : run_->runIdOf(member_);
    return window ? runIdOfWindow(id, window->start) : id;
  }

  void note(std::string_view message) const {
    context_.observer.note(fmt::format("{}: {}", report_.target, message));
  }

  [[noreturn]] void refuseOutdated(const Receipt& receipt) const {
    throw Error(
        ErrorKind::Failed,
        fmt::format("{} was published at {} with other excluded columns, another time zone or other "
                    "rules for values; give the same flags as then, drop the table, or pass --replace",
                    report_.target, formatInstant(receipt.publishedAt)));
  }

  /// A receipt outlives its table, so one whose rows have plainly gone must not make us skip a load.
  void checkEarlierLoads(const LoadJob& job, const std::vector<std::optional<Interval>>& windows) {
    const auto sink = context_.servers.at(job.target).sink(job.sinkOptions(), context_.cancellation);
    sink->resolveName();
    const auto journal = sink->openJournal();
    if (!journal->exists()) return;
    std::optional<Receipt> receipt;
    for (const std::optional<Interval>& window : windows) {
      const std::optional<Receipt> found = journal->receiptOfRunId(runIdOf(window));
      if (found) receipt = found;
      if (!found || found->rows > 0) break;
    }
    const bool exists = receipt && sink->inspect().exists;
    if (run_ != nullptr && run_->isOutdated(member_)) {
      if (exists && sink->hasRows()) refuseOutdated(*receipt);
      return run_->restart(member_);
    }
    if (!receipt || (exists && (receipt->rows == 0 || sink->hasRows()))) return;

    const std::string loss = fmt::format("was published at {}, and has since been {}",
                                         formatInstant(receipt->publishedAt), exists ? "emptied" : "dropped");
    if (run_ == nullptr) {
      throw Error(ErrorKind::Failed, fmt::format("{} {}; run id {} publishes only once, so give another id",
                                                 report_.target, loss, context_.set.runId));
    }
    run_->restart(member_);
    report_.warnings.push_back(fmt::format("it {}, so it was loaded again", loss));
  }

  void load(const std::optional<Interval>& window) {
    LoadJob job = member_.table->job(window);
    job.runId = runIdOf(window);
    job.limits = limitsWithin(job.limits, share_.memoryLimit);
    const auto source = context_.servers.at(job.source).source(job.sourceOptions(), context_.cancellation);
    const auto sink = context_.servers.at(job.target).sink(job.sinkOptions(), context_.cancellation);
    LoadObserver observer;
    observer.note = [this](const std::string& message) { note(message); };
    observer.saveEvidence = [](const LoadReport&) {};
    observer.claimWorker = share_.claimWorker;
    const SetProgress::Watch watch(context_.observer.progress, observer.progress);
    LoadReport done = runLoad(job, *source, *sink, observer, context_.cancellation);
    share_.releaseWorkers();

    for (std::string& warning : done.warnings) {
      if (std::ranges::count(report_.warnings, warning) == 0) report_.warnings.push_back(std::move(warning));
    }
    if (done.failure) {
      report_.failure = std::move(done.failure);
      report_.failedScope = std::move(done.scope);
      report_.failedState = done.targetState;
      return;
    }
    const bool skipped = done.recovery == Recovery::AlreadyPublished || done.recovery == Recovery::Finished;
    report_.publications.push_back({std::move(done.receipt.value()), skipped});
    ++context_.observer.progress.loadsDone;
  }

  const SetContext& context_;
  const Member& member_;
  SetRun* run_;
  const Share& share_;
  TableReport& report_;
};

}  // namespace

void loadMember(const SetContext& context, const Member& member, SetRun* run, const Share& share,
                TableReport& report) {
  const auto start = std::chrono::steady_clock::now();
  try {
    MemberLoad(context, member, run, share, report).proceed();
  } catch (const std::exception& error) {
    report.failure = failureOf(error, "The target is unchanged.");
  }
  report.seconds += std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

}  // namespace waybill::sets
