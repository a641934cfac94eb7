#pragma once

#include <atomic>
#include <mutex>
#include <vector>

#include "core/bounded_queue.h"
#include "core/thread_group.h"
#include "load/chunk_pool.h"
#include "load/load_plan.h"
#include "load/run_context.h"
#include "load/space_guard.h"

namespace waybill {

/// Stores chunks in stages, and verifies each stage once it is closed.
///
/// Every writer has a connection and a stage of its own, so after a lost reply the stage's count tells
/// whether the chunk arrived. Verifiers have connections of their own, so writing never waits for them.
class StageWorkers {
 public:
  /// The arguments must outlive it.
  StageWorkers(const RunContext& context, const LoadPlan& plan, ChunkPool& pool, SpaceGuard& space,
               const Cancellation& cancellation);

  /// Starts as many more writers as the budget and the observer allow, and verifiers once the load is long
  /// enough. Gives the number of writers so far. They end when all is stored and verified. Call it before
  /// `endOfChunks`.
  uint32_t recruit(ThreadGroup& threads);

  /// `isLast` once the source has ended.
  void submit(ChunkPool::Loan chunk, bool isLast);
  void endOfChunks() { chunks_.close(); }

  /// By ordinal.
  std::vector<ChunkReceipt> receipts();

 private:
  struct Stage {
    uint32_t number = 0;
    bool created = false;
    uint64_t chunks = 0;
    size_t largestRow = 0;
    Digest digest;
  };

  /// A load of one chunk needs no session besides the one that will publish it.
  RunContext sessions() const { return hasSeveralChunks_ ? context_.forWorkers() : context_; }
  void write(uint32_t writer);
  /// Gives the attempt that stored the chunk.
  uint32_t store(std::unique_ptr<SinkSession>& session, uint32_t writer, Stage& stage, const Chunk& chunk);
  bool isFull(const Stage& stage, uint64_t chunksSoFar);
  void verifyOne(std::unique_ptr<SinkSession>& session, const Stage& stage);
  void verifyClosed(std::unique_ptr<SinkSession> session);

  const RunContext& context_;
  const LoadPlan& plan_;
  ChunkPool& pool_;
  SpaceGuard& space_;
  const Cancellation& cancellation_;
  BoundedQueue<ChunkPool::Loan> chunks_;
  BoundedQueue<Stage> closed_;
  std::atomic<uint32_t> nextStage_{0};
  std::atomic<int64_t> spareStages_;
  std::atomic<bool> hasSeveralChunks_{false};
  uint32_t writers_ = 0;
  uint32_t verifiers_ = 0;
  std::atomic<uint32_t> writing_{0};
  std::mutex mutex_;
  std::vector<ChunkReceipt> receipts_;
};

}  // namespace waybill
