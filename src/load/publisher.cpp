#include "load/publisher.h"

#include <algorithm>

#include "core/number_text.h"
#include "load/gates.h"
#include "load/space_guard.h"
#include "load/stage_verifier.h"

namespace waybill {
namespace {

constexpr std::chrono::milliseconds kLeastBriefWait{250};

class Publisher {
 public:
  Publisher(const RunContext& context, const TargetPlan& target, LoadReport& report)
      : context_(context),
        job_(context.job),
        target_(target),
        report_(report),
        evidence_(report.evidence),
        staged_(evidence_.stagedRows()),
        gatesBefore_(evidence_.gates.size()) {}

  void run() {
    context_.observer.progress.phase = Phase::Publish;
    const PhaseClock::Span span(context_.clock, Phase::Publish);
    checkSpace();
    context_.run.advance(RunState::Publishing);
    try {
      publishWithRetries(std::min(briefWait(), job_.lockTimeout));
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::LockTimeout || report_.targetState != TargetState::Unchanged) throw;
      context_.observer.note(fmt::format("waiting for a lock on {}", report_.target));
      waited_ = true;
      publishAfterWait();
    }
    context_.run.notePublished();
  }

 private:
  /// After a longer wait the stages are verified again, under the lock. Tying it to the time that
  /// verification took means that this at most doubles what readers have lost to the wait.
  std::chrono::milliseconds briefWait() const {
    const double seconds = context_.clock.times().at(static_cast<size_t>(Phase::Verify)).workerSeconds;
    return std::max(kLeastBriefWait, std::chrono::milliseconds(static_cast<int64_t>(seconds * 1000)));
  }

  void checkSpace() {
    const Capacity capacity =
        context_.withSession(session_, context_.run.cancellation(), "the check for space",
                             [](SinkSession& session, uint32_t) { return session.capacity(); });
    if (capacity.stageBytes)
      report_.peakStageBytes = std::max(report_.peakStageBytes.value_or(0), *capacity.stageBytes);
    if (const auto problem = spaceProblemForPublication(capacity, target_.compressesRows)) {
      throw Error(ErrorKind::Transient, *problem + " to publish; make room");
    }
  }

  void publishAfterWait() {
    try {
      publishWithRetries(job_.lockTimeout);
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::LockTimeout) throw;
      throw Error(
          ErrorKind::LockTimeout,
          fmt::format("target {} stayed locked for longer than `lock_timeout` ({:g} s): {}", report_.target,
                      std::chrono::duration<double>(job_.lockTimeout).count(), error.what()));
    }
  }

  void publishWithRetries(std::chrono::milliseconds lockTimeout) {
    context_.withSession(
        session_, context_.run.cancellation(), "the publication", [&](SinkSession& session, uint32_t) {
          if (report_.targetState == TargetState::Unknown) {
            const bool committed = context_.run.settle().isPublished();
            report_.targetState = committed ? TargetState::Published : TargetState::Unchanged;
          }
          if (report_.targetState == TargetState::Unchanged) transact(session, lockTimeout);
        });
  }

  void transact(SinkSession& session, std::chrono::milliseconds lockTimeout) {
    Replacement replacement{
        .requireEmpty = job_.requireEmptyTarget, .rows = staged_.rows, .lockTimeout = lockTimeout};
    if (const std::optional<size_t> column = evidence_.windowColumn) {
      replacement.window = {
          *column, ticksOf(job_.window.value(), target_.columns.at(*column).value().type, job_.timeZone)};
    }
    const RunRecord& run = context_.run.claimed();
    const Receipt receipt{.runKey = run.key,
                          .runId = run.runId,
                          .job = run.job,
                          .source = evidence_.source,
                          .scope = run.scope,
                          .rows = staged_.rows,
                          .removedRows = session.beginPublication(replacement),
                          .digest = evidence_.hashed ? formatHex(evidence_.total.sum) : "",
                          .digestVersion = Digest::kVersion};
    if (waited_) {
      for (const auto& [stage, digest] : evidence_.digestsByStage())
        verifyStage(session, target_, stage, digest, evidence_.hashed);
    }
    if (const uint64_t inserted = session.insertStages(staged_); inserted != staged_.rows) {
      throw Error(
          ErrorKind::Failed,
          fmt::format("verification failed: the target took {} rows from the stages, and {} were verified",
                      formatCount(inserted), formatCount(staged_.rows)));
    }
    if (job_.generations) {
      const PhaseClock::Span span(context_.clock, Phase::Verify);
      verifyReplacement(session, target_, evidence_.total);
    }
    runCustomGates(session);
    if (context_.observer.beforeCommit) context_.observer.beforeCommit();
    if (!session.recordPublication(receipt)) context_.run.throwTakenOver();
    context_.run.cancellation().check();
    report_.targetState = TargetState::Unknown;
    session.commitPublication();
    report_.targetState = TargetState::Published;
  }

  void runCustomGates(SinkSession& session) {
    evidence_.gates.resize(gatesBefore_);
    for (const Gate& gate : job_.gates) {
      if (gate.type != GateType::CustomSql) continue;
      const PhaseClock::Span span(context_.clock, Phase::Gates);
      evidence_.gates.push_back(evaluateOnServer(session, gate, staged_));
    }
    enforceGates(evidence_.gates);
  }

  const RunContext& context_;
  const LoadJob& job_;
  const TargetPlan& target_;
  LoadReport& report_;
  Evidence& evidence_;
  const StagedRows staged_;
  const size_t gatesBefore_;
  std::unique_ptr<SinkSession> session_;
  bool waited_ = false;
};

}  // namespace

void publish(const RunContext& context, const TargetPlan& target, LoadReport& report) {
  try {
    Publisher(context, target, report).run();
  } catch (const BrokenRuleError& error) {
    report.brokenRule = error.rule();
    throw;
  }
}

}  // namespace waybill
