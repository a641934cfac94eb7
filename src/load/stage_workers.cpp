#include "load/stage_workers.h"

#include <algorithm>
#include <utility>

#include "core/number_text.h"
#include "load/stage_verifier.h"

namespace waybill {
namespace {

constexpr uint64_t kLeastChunksPerStage = 4;
/// So few are read back sooner by the writers, when they are done, than by sessions that must first log in.
constexpr uint32_t kStagesThatWritersVerify = 3;

}  // namespace

StageWorkers::StageWorkers(const RunContext& context, const LoadPlan& plan, ChunkPool& pool,
                           SpaceGuard& space, const Cancellation& cancellation)
    : context_(context),
      plan_(plan),
      pool_(pool),
      space_(space),
      cancellation_(cancellation),
      chunks_(plan.budget.workers + plan.budget.pending + 1, cancellation),
      closed_(context.job.limits.maxStagingTables, cancellation),
      spareStages_(int64_t{context.job.limits.maxStagingTables} - plan.budget.workers) {}

uint32_t StageWorkers::recruit(ThreadGroup& threads) {
  const std::function<bool()>& claimWorker = context_.observer.claimWorker;
  while (writers_ < plan_.budget.workers && (writers_ == 0 || !claimWorker || claimWorker())) {
    ++writing_;
    threads.start([this, writer = writers_++] { write(writer); });
  }
  for (; nextStage_ > kStagesThatWritersVerify * writers_ && 2 * verifiers_ < writers_; ++verifiers_)
    threads.start([this] { verifyClosed(nullptr); });
  return writers_;
}

void StageWorkers::submit(ChunkPool::Loan chunk, bool isLast) {
  if (!isLast) hasSeveralChunks_ = true;
  chunks_.push(std::move(chunk));
}

void StageWorkers::write(uint32_t writer) {
  std::unique_ptr<SinkSession> session;
  std::optional<Stage> stage;
  while (const std::optional<ChunkPool::Loan> loan = chunks_.pop()) {
    const Chunk& chunk = **loan;
    const PhaseClock::Span span(context_.clock, Phase::Stage);
    if (!stage) stage = Stage{nextStage_++};
    const uint32_t attempt = store(session, writer, *stage, chunk);
    ++stage->chunks;
    stage->largestRow = std::max(stage->largestRow, chunk.largestRow);
    stage->digest += chunk.digest;
    context_.observer.progress.stagedRows += chunk.digest.rows;
    {
      const std::lock_guard lock(mutex_);
      receipts_.push_back({chunk.ordinal, stage->number, attempt, chunk.size, chunk.digest});
    }
    if (isFull(*stage, chunk.ordinal)) closed_.push(*std::exchange(stage, std::nullopt));
  }
  if (--writing_ == 0) {
    context_.observer.progress.phase = Phase::Verify;
    closed_.close();
  }
  if (stage) verifyOne(session, *stage);
  if (session) verifyClosed(std::move(session));
}

uint32_t StageWorkers::store(std::unique_ptr<SinkSession>& session, uint32_t writer, Stage& stage,
                             const Chunk& chunk) {
  const auto refuseCount = [&](std::string_view counter, uint64_t rows, uint64_t expected) {
    throw Error(ErrorKind::Failed,
                fmt::format("verification failed: {} counts {} rows for stage {}, and {} were sent", counter,
                            formatCount(rows), stage.number, formatCount(expected)));
  };
  const bool isNewSession = session == nullptr;
  uint32_t sentBy = 0;
  bool stored = false;
  sessions().withSession(
      session, cancellation_, fmt::format("chunk {}", chunk.ordinal),
      [&](SinkSession& target, uint32_t attempt) {
        if (isNewSession || attempt > 1) target.becomeWriter(writer);
        if (!stage.created && !target.createStage(stage.number)) context_.run.throwTakenOver();
        stage.created = true;

        const uint64_t before = stage.digest.rows;
        const uint64_t found = sentBy == 0 ? before : target.countRows(stage.number);
        if (found == before) {
          space_.beforeAppend(target, chunk.size);
          sentBy = attempt;
          const uint64_t acknowledged = target.append(stage.number, {chunk.bytes.data(), chunk.size});
          if (acknowledged != chunk.digest.rows)
            refuseCount("the bulk reply", acknowledged, chunk.digest.rows);
        } else if (found != before + chunk.digest.rows) {
          refuseCount("the server", found, before + chunk.digest.rows);
        }
        if (!std::exchange(stored, true)) space_.addStaged(chunk.size);
        space_.checkThreshold(target);
      });
  return sentBy;
}

bool StageWorkers::isFull(const Stage& stage, uint64_t chunksSoFar) {
  // Stages grow with the load, so their number grows only with its logarithm, and the last ones, whose
  // verification nothing overlaps, stay a small share. Once no table is spare, they are not closed.
  const uint64_t shares =
      std::clamp<uint64_t>(context_.job.limits.maxStagingTables / 8, 1, uint64_t{16} * plan_.budget.workers);
  return stage.chunks >= std::max(kLeastChunksPerStage, chunksSoFar / shares) && spareStages_-- > 0;
}

void StageWorkers::verifyClosed(std::unique_ptr<SinkSession> session) {
  while (const std::optional<Stage> stage = closed_.pop()) verifyOne(session, *stage);
  if (session) context_.sink.release(std::move(session));
}

void StageWorkers::verifyOne(std::unique_ptr<SinkSession>& session, const Stage& stage) {
  const ChunkPool::Loan room = pool_.reserveReadBack(plan_.hashes ? stage.largestRow : 0, cancellation_);
  verifyWithRetries(sessions(), session, cancellation_, plan_.targetPlan, stage.number, stage.digest,
                    plan_.hashes);
}

std::vector<ChunkReceipt> StageWorkers::receipts() {
  const std::lock_guard lock(mutex_);
  std::sort(receipts_.begin(), receipts_.end(),
            [](const auto& one, const auto& other) { return one.ordinal < other.ordinal; });
  return receipts_;
}

}  // namespace waybill
