#include "load/load.h"

#include <algorithm>

#include "load/claims.h"
#include "load/gates.h"
#include "load/publisher.h"

namespace waybill {
namespace {

constexpr std::chrono::hours kRunsKeptFor{30 * 24};
/// What cleaning up may take after the user has asked us to stop.
constexpr std::chrono::milliseconds kCleanupPatience{1200};
constexpr size_t kLongestRunId = 250;

class Load {
 public:
  Load(const LoadJob& job, TableSource& source, StagedSink& sink, LoadObserver& observer,
       const Cancellation& cancellation)
      : job_(job),
        source_(source),
        sink_(sink),
        observer_(observer),
        cancellation_(cancellation),
        report_{.runId = job.runId, .target = job.targetTable.describe(), .scope = scopeOf(job)} {}

  LoadReport run() {
    try {
      proceed();
    } catch (const Error& error) {
      fail(error);
    } catch (const std::exception& error) {
      fail(Error(ErrorKind::Failed, error.what()));
    }
    return currentReport();
  }

 private:
  RunContext context() { return {job_, sink_, *run_, clock_, observer_}; }

  LoadReport currentReport() {
    LoadReport report = report_;
    report.retries = run_ ? run_->retries() : 0;
    report.seconds = clock_.elapsedSeconds();
    report.phases = clock_.times();
    for (const GateResult& gate : report.evidence.gates) {
      if (!gate.passed && !gate.blocking)
        report.warnings.push_back(fmt::format("quality gate {} failed ({})", gate.id, gate.finding));
    }
    return report;
  }

  void proceed() {
    std::optional<PhaseClock::Span> admitting(std::in_place, clock_, Phase::Admit);
    Problems problems;
    if (job_.runId.size() > kLongestRunId)
      problems.add(fmt::format("the run id is longer than {} bytes", kLongestRunId));
    collectFailure(problems, [&] {
      sink_.expectRun(0);
      report_.target = sink_.resolveName().describe();
      report_.targetVersion = sink_.serverVersion();
      journal_ = sink_.openJournal();
    });
    const std::optional<LoadPlan> plan = claimOrAdmit(problems);
    admitting.reset();

    if (report_.recovery == Recovery::AlreadyPublished) {
      recallEvidence(journal_->evidence(report_.receipt->runKey));
      observer_.saveEvidence(currentReport());
    } else if (report_.recovery == Recovery::Finished) {
      report_.targetState = TargetState::Published;
      recallEvidence(evidenceText());
      finish(std::nullopt);
    } else {
      publish(context(), plan ? extract(*plan) : resume(), report_);
      finish(report_.evidence.toJson());
    }
  }

  /// The receipt alone proves a publication, so evidence that is pruned or damaged stops nothing.
  void recallEvidence(const std::optional<std::string>& text) {
    try {
      if (text) report_.evidence = Evidence::fromJson(*text);
    } catch (const Error& error) {
      report_.warnings.emplace_back(error.what());
    }
  }

  std::optional<std::string> evidenceText() {
    return run_->withJournal([&](Journal& journal) { return journal.evidence(run_->claimed().key); });
  }

  /// Gives a plan for a new run. Nothing if an earlier run is to be continued, or has done the work.
  std::optional<LoadPlan> claimOrAdmit(Problems& problems) {
    std::optional<Claims> claims;
    if (journal_) claims.emplace(job_, *journal_, observer_, report_.warnings);
    bool inherited = false;
    if (claims && problems.empty()) collectFailure(problems, [&] { inherited = inherit(claims->recover()); });
    if (inherited) return std::nullopt;
    // A rival's publication could keep us from even reading the table's catalog entry.
    if (claims && claims->metRival()) problems.throwIfAny();

    const auto inspect = [&] {
      if (claims) collectFailure(problems, [&] { target_ = sink_.inspect(); });
      return target_;
    };
    const auto expect = [this, isReachable = problems.empty()](const SourceTable& source,
                                                               const Budget& budget) {
      if (isReachable) sink_.expectRun(expectedWorkers(source.estimatedRows, budget));
    };
    LoadPlan plan = admit(job_, source_, sink_, inspect, problems, expect);
    problems.throwIfAny();
    while (true) {
      if (const std::optional<RunRecord> record = claims->begin()) {
        own(*record);
        return plan;
      }
      if (inherit(claims->recover())) return std::nullopt;
    }
  }

  /// None where a window or the other tables of a set may leave no use for them.
  uint32_t expectedWorkers(uint64_t rows, const Budget& budget) const {
    if (job_.window || observer_.claimWorker || rows <= job_.limits.maxRows) return 0;
    return std::min<uint64_t>(budget.workers, (rows - 1) / job_.limits.maxRows + 1);
  }

  /// True if there is no need to read the source.
  bool inherit(const Inheritance& inheritance) {
    if (inheritance.recovery != Recovery::None) report_.recovery = inheritance.recovery;
    if (inheritance.run) {
      own(*inheritance.run);
      observer_.note(fmt::format("{} run {}, whose snapshot is from {}",
                                 inheritance.run->isPublished() ? "finishing" : "resuming", report_.runId,
                                 formatInstant(inheritance.run->startedAt)));
    } else if (inheritance.receipt) {
      report_.receipt = inheritance.receipt;
      report_.targetState = TargetState::Published;
    }
    return inheritance.run || inheritance.receipt;
  }

  void own(const RunRecord& record) {
    run_.emplace(*journal_, record, cancellation_);
    report_.runId = record.runId;
  }

  TargetPlan extract(const LoadPlan& plan) {
    report_.workers = plan.budget.workers;
    Evidence& evidence = report_.evidence;
    evidence = {.runKey = run_->claimed().key,
                .jobHash = run_->claimed().jobHash,
                .source = describeSource(job_),
                .sourceVersion = plan.source->serverVersion,
                .targetExisted = target_->exists,
                .targetShape = plan.targetPlan.shape,
                .design = plan.design,
                .windowColumn = plan.windowColumn,
                .hashed = plan.hashes};
    for (const PlannedColumn& column : plan.columns)
      evidence.columns.push_back({column.target.name, column.target.declaredType});

    run_->advance(RunState::Staging);
    const SourceObservations observations = stageSource(context(), plan, source_, report_);
    evidence.gates = evaluateGates(context(), plan, evidence, observations);
    enforceGates(evidence.gates);
    run_->advance(RunState::Verified, evidence.toJson());
    return plan.targetPlan;
  }

  Evidence storedEvidence() {
    const RunRecord& run = run_->claimed();
    Evidence evidence = Evidence::fromJson(evidenceText().value_or(""));
    if (evidence.runKey != run.key || evidence.jobHash != run.jobHash ||
        evidence.windowColumn.has_value() != job_.window.has_value()) {
      throw Error(ErrorKind::Failed, "the journal's evidence belongs to another run");
    }
    evidence.checkComplete();
    return evidence;
  }

  TargetPlan resume() {
    const Evidence& evidence = report_.evidence = storedEvidence();
    std::vector<ColumnRequest> requests;
    requests.reserve(evidence.columns.size());
    for (const auto& [name, type] : evidence.columns)
      requests.push_back({.name = name, .declaredType = type});
    Problems problems;
    target_ = sink_.inspect();
    TargetPlan plan = sink_.prepare(requests, evidence.design, job_.window.has_value(), problems);
    if (plan.shape != evidence.targetShape || (evidence.targetExisted && !target_->exists)) {
      throw Error(ErrorKind::Failed,
                  fmt::format("target {} has changed since its stages were filled", report_.target));
    }
    const Budget budget = fitBudget(job_.limits, problems);
    report_.workers = budget.workers;
    problems.throwIfAny();
    verifyStages(context(), plan, evidence, budget);
    return plan;
  }

  /// Dropping the stages may fail without harm, since a later run does it. Nothing else here may.
  void finish(const std::optional<std::string>& newEvidence) {
    observer_.progress.phase = Phase::Cleanup;
    const std::string& key = run_->claimed().key;
    report_.receipt = run_->withJournal([&](Journal& journal) { return journal.receiptOfRun(key); });
    if (!report_.receipt) throw Error(ErrorKind::Failed, "the run's receipt is missing from the target");
    const std::optional<std::string> displaced =
        run_->withJournal([&](Journal& journal) { return journal.findDisplacedRows(key); });
    if (displaced) {
      report_.failure = {ErrorKind::Failed, *displaced,
                         "The load is published. Those rows are not in the target until you put them back."};
    }
    const bool closed = dropStages();
    tidy("old runs are left for a later run to prune", [](Journal& journal) { journal.prune(kRunsKeptFor); });
    observer_.saveEvidence(currentReport());
    run_->advance(RunState::EvidenceComplete, newEvidence);
    run_->end(RunState::Succeeded, displaced.value_or(""), closed);
  }

  bool dropStages() {
    return tidy("the stages are left for a later run to drop",
                [&](Journal& journal) { journal.dropStages(run_->claimed().key); });
  }

  bool tidy(std::string_view otherwise, const std::function<void(Journal&)>& work) {
    const PhaseClock::Span span(clock_, Phase::Cleanup);
    try {
      run_->withJournal(work);
      return true;
    } catch (const Error& error) {
      report_.warnings.push_back(fmt::format("{}: {}", otherwise, error.what()));
      return false;
    }
  }

  void fail(const Error& error) {
    if (report_.failure) report_.warnings.push_back(report_.failure->message);
    report_.failure = {error.kind(), error.what(), "The target is unchanged."};
    if (run_) leaveJournalTrue(error);
    describeAftermath();
  }

  void leaveJournalTrue(const Error& error) {
    if (cancellation_.requested()) run_->continueWithin(patience_.emplace(kCleanupPatience));
    try {
      recordFailure(error);
    } catch (const std::exception& second) {
      if (!run_->wasTakenOver())
        report_.warnings.push_back(fmt::format("the journal could not be told: {}", second.what()));
      recordUnknownOutcome(error);
    }
  }

  void recordFailure(const Error& error) {
    const RunRecord stored = run_->settle();
    if (stored.isPublished()) report_.targetState = TargetState::Published;
    if (report_.targetState == TargetState::Published) return;
    report_.targetState = TargetState::Unchanged;

    // Stages are worth keeping unless the failure is theirs, or would only repeat.
    stagesKept_ =
        stored.hasCompleteStages() && error.kind() != ErrorKind::Failed && error.kind() != ErrorKind::Value;
    run_->end(stagesKept_ ? RunState::Verified : RunState::Failed, error.what(), false);
    if (!stagesKept_ && dropStages()) run_->end(RunState::Failed, error.what(), true);
  }

  void recordUnknownOutcome(const Error& error) {
    if (report_.targetState != TargetState::Unknown) return;
    try {
      run_->noteUnknownOutcome(error.what());
    } catch (const std::exception&) {
      // Then the run stays `publishing`, which the next run treats in the same way.
    }
  }

  void describeAftermath() {
    LoadFailure& failure = *report_.failure;
    if (run_ && run_->wasTakenOver() && !cancellation_.requested()) {
      failure = {ErrorKind::Failed, run_->takenOverMessage(),
                 report_.targetState == TargetState::Published
                     ? "The load is published, and the other process finishes it."
                     : "This process has stopped, and changes nothing more. See `waybill status`."};
    } else if (report_.targetState == TargetState::Published) {
      failure.advice =
          "The load is published. Run the same command again to finish its evidence and cleanup.";
    } else if (report_.targetState == TargetState::Unknown) {
      failure.advice =
          "The outcome is unknown: the target holds either all the old rows or all the new. Run the same "
          "command again; it reads the receipt and decides.";
    } else if (stagesKept_) {
      failure.advice += " The verified stages are kept: run the same command again to publish them.";
    } else if (failure.kind == ErrorKind::Transient || failure.kind == ErrorKind::Interrupted) {
      failure.advice += " Run the same command again.";
    } else if (report_.recovery == Recovery::Resumed) {
      failure.advice += " The run cannot be resumed: run the same command again to extract afresh.";
    }
  }

  const LoadJob& job_;
  TableSource& source_;
  StagedSink& sink_;
  LoadObserver& observer_;
  const Cancellation& cancellation_;
  LoadReport report_;
  PhaseClock clock_;
  std::optional<TargetTable> target_;
  std::optional<Cancellation> patience_;
  std::unique_ptr<Journal> journal_;
  std::optional<OwnedRun> run_;
  bool stagesKept_ = false;
};

}  // namespace

LoadReport runLoad(const LoadJob& job, TableSource& source, StagedSink& sink, LoadObserver& observer,
                   const Cancellation& cancellation) {
  return Load(job, source, sink, observer, cancellation).run();
}

}  // namespace waybill
