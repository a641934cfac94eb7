#include "load/staging.h"

#include "core/thread_group.h"
#include "load/chunker.h"
#include "load/stage_verifier.h"
#include "load/stage_workers.h"
#include "load/window_plan.h"

namespace waybill {
namespace {

ReadRequest requestFor(const LoadJob& job, const LoadPlan& plan, uint32_t workers) {
  ReadRequest request{.maxBlockBytes = plan.budget.blockBytes, .maxConnections = workers};
  for (const PlannedColumn& column : plan.columns) request.columns.push_back(column.sourceIndex);
  if (plan.windowColumn) {
    const PlannedColumn& column = plan.columns[*plan.windowColumn];
    request.windowColumn = column.sourceIndex;
    request.window = sourceTicksOf(job, column);
  }
  return request;
}

/// Reads the source on the calling thread, and feeds the workers.
class Extraction {
 public:
  Extraction(const RunContext& context, const LoadPlan& plan, ChunkPool& pool, StageWorkers& workers,
             ThreadGroup& threads)
      : context_(context),
        plan_(plan),
        pool_(pool),
        workers_(workers),
        threads_(threads),
        cancellation_(threads.cancellation()),
        chunker_(context.job, plan, context.sink.makeEncoder(),
                 {[this](size_t bytes) { return borrow(bytes); },
                  [this](ChunkPool::Loan chunk) { submit(std::move(chunk)); }}) {}

  SourceObservations run(TableSource& source) {
    span_.emplace(context_.clock, Phase::Extract);
    stream_ = source.read(requestFor(context_.job, plan_, workers_.recruit(threads_)), cancellation_);
    context_.observer.progress.expectedRows = stream_->countedRows().value_or(0);
    while (const Batch* batch = stream_->next()) {
      span_.emplace(context_.clock, Phase::Encode);
      chunker_.add(*batch);
      span_.emplace(context_.clock, Phase::Extract);
    }
    span_.reset();
    sourceHasEnded_ = true;
    chunker_.finish();
    workers_.endOfChunks();
    return {stream_->countedRows(), chunker_.latest()};
  }

  const Chunker& chunker() const { return chunker_; }

 private:
  void submit(ChunkPool::Loan chunk) {
    workers_.recruit(threads_);
    workers_.submit(std::move(chunk), sourceHasEnded_);
  }

  ChunkPool::Loan borrow(size_t bytes) {
    span_.reset();
    while (true) {
      cancellation_.check();
      if (ChunkPool::Loan chunk = pool_.tryBorrow(bytes, Cancellation::kPollInterval)) {
        span_.emplace(context_.clock, Phase::Encode);
        return chunk;
      }
      stream_->keepAlive();
    }
  }

  const RunContext& context_;
  const LoadPlan& plan_;
  ChunkPool& pool_;
  StageWorkers& workers_;
  ThreadGroup& threads_;
  const Cancellation& cancellation_;
  Chunker chunker_;
  std::unique_ptr<BatchStream> stream_;
  std::optional<PhaseClock::Span> span_;
  bool sourceHasEnded_ = false;
};

}  // namespace

SourceObservations stageSource(const RunContext& context, const LoadPlan& plan, TableSource& source,
                               LoadReport& report) {
  context.observer.progress.phase = Phase::Stage;
  ChunkPool pool(plan.budget);
  SpaceGuard space(context.job.limits, plan.budget.workers, plan.capacity);
  std::optional<StageWorkers> workers;
  ThreadGroup threads(context.run.cancellation());
  workers.emplace(context, plan, pool, space, threads.cancellation());

  SourceObservations observations;
  {
    Extraction extraction(context, plan, pool, *workers, threads);
    threads.runHere([&] { observations = extraction.run(source); });
    report.evidence.chunkCount = extraction.chunker().chunkCount();
    report.evidence.total = extraction.chunker().total();
  }
  threads.wait();
  report.evidence.chunks = workers->receipts();
  report.peakStageBytes = space.peakStageBytes();
  report.overshootBytes = space.overshootBytes();
  threads.throwIfFailed();
  report.evidence.checkComplete();
  return observations;
}

void verifyStages(const RunContext& context, const TargetPlan& target, const Evidence& evidence,
                  const Budget& budget) {
  context.observer.progress.phase = Phase::Verify;
  const std::map<uint32_t, Digest> digests = evidence.digestsByStage();
  const std::vector<uint32_t> stages = evidence.stagedRows().stages;
  // A large row usually travels alone, so its chunk's receipt gives its size.
  uint64_t largestRow = 0;
  for (const ChunkReceipt& chunk : evidence.chunks)
    largestRow = std::max(largestRow, chunk.bytes / std::max<uint64_t>(chunk.digest.rows, 1));
  ChunkPool pool(budget);
  std::atomic<size_t> next{0};
  ThreadGroup threads(context.run.cancellation());
  for (size_t started = 0; started < std::min<size_t>(budget.workers, stages.size()); ++started) {
    threads.start([&] {
      std::unique_ptr<SinkSession> session;
      for (size_t i = next++; i < stages.size(); i = next++) {
        const ChunkPool::Loan room =
            pool.reserveReadBack(evidence.hashed ? largestRow : 0, threads.cancellation());
        verifyWithRetries(context, session, threads.cancellation(), target, stages[i], digests.at(stages[i]),
                          evidence.hashed);
      }
      if (session) context.sink.release(std::move(session));
    });
  }
  threads.wait();
  threads.throwIfFailed();
}

}  // namespace waybill
