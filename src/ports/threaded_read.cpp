#include "ports/threaded_read.h"

#include <algorithm>
#include <condition_variable>
#include <deque>
#include <utility>

#include "core/thread_group.h"

namespace waybill {
namespace {

constexpr uint64_t kLeastRowsPerReader = 100'000;

class ThreadedRead : public BatchStream {
 public:
  ThreadedRead(std::vector<PartReader> readers, std::function<void()> atEnd,
               std::optional<uint64_t> countedRows, const Cancellation& cancellation)
      : readers_(std::move(readers)),
        atEnd_(std::move(atEnd)),
        countedRows_(countedRows),
        running_(readers_.size()),
        threads_(cancellation) {
    for (const PartReader& reader : readers_) threads_.start([this, &reader] { run(reader); });
  }

  ~ThreadedRead() override {
    const std::lock_guard lock(mutex_);
    abandoned_ = true;
    changed_.notify_all();
  }
  ThreadedRead(const ThreadedRead&) = delete;
  ThreadedRead& operator=(const ThreadedRead&) = delete;

  const Batch* next() override {
    std::unique_lock lock(mutex_);
    if (std::exchange(lent_, false)) offered_.pop_front();
    changed_.notify_all();
    const Cancellation& cancellation = threads_.cancellation();
    while (offered_.empty() && running_ > 0 && !cancellation.requested())
      changed_.wait_for(lock, Cancellation::kPollInterval);
    if (!offered_.empty() && !cancellation.requested()) {
      lent_ = true;
      return offered_.front();
    }
    abandoned_ = true;
    changed_.notify_all();
    lock.unlock();
    threads_.wait();
    threads_.throwIfFailed();
    cancellation.check();
    if (atEnd_) std::exchange(atEnd_, nullptr)();
    return nullptr;
  }

  void keepAlive() override {}
  std::optional<uint64_t> countedRows() const override { return countedRows_; }

 private:
  void run(const PartReader& reader) {
    threads_.runHere([&] { reader([this](const Batch& batch) { offer(batch); }, threads_.cancellation()); });
    const std::lock_guard lock(mutex_);
    --running_;
    changed_.notify_all();
  }

  /// Does not heed the cancellation: the caller of `next` may still be looking at the batch.
  void offer(const Batch& batch) {
    if (batch.rows == 0) return;
    std::unique_lock lock(mutex_);
    offered_.push_back(&batch);
    changed_.notify_all();
    changed_.wait(lock, [&] { return abandoned_ || std::ranges::count(offered_, &batch) == 0; });
    if (abandoned_) throw Error(ErrorKind::Interrupted, "interrupted");
  }

  const std::vector<PartReader> readers_;
  std::function<void()> atEnd_;
  const std::optional<uint64_t> countedRows_;

  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<const Batch*> offered_;
  bool lent_ = false;  ///< The first of `offered_` is with the caller.
  bool abandoned_ = false;
  size_t running_;
  ThreadGroup threads_;  ///< Last, so that its threads are joined first.
};

}  // namespace

std::unique_ptr<BatchStream> readOnThreads(std::vector<PartReader> readers, std::function<void()> atEnd,
                                           std::optional<uint64_t> countedRows,
                                           const Cancellation& cancellation) {
  return std::make_unique<ThreadedRead>(std::move(readers), std::move(atEnd), countedRows, cancellation);
}

uint32_t readersFor(uint64_t rows, uint32_t most) {
  return static_cast<uint32_t>(std::clamp<uint64_t>(rows / kLeastRowsPerReader, 1, std::max(most, 1U)));
}

std::vector<Int128> splitKeys(Int128 least, Int128 greatest, uint32_t parts) {
  const Int128 step = (greatest - least) / parts + 1;
  std::vector<Int128> bounds;
  for (Int128 bound = least + step; bound <= greatest; bound += step) bounds.push_back(bound);
  return bounds;
}

}  // namespace waybill
