#include "core/thread_group.h"

namespace waybill {

ThreadGroup::~ThreadGroup() {
  if (!threads_.empty()) cancellation_.request();
  for (std::thread& thread : threads_) thread.join();
}

void ThreadGroup::start(std::function<void()> work) {
  threads_.emplace_back([this, work = std::move(work)] { runHere(work); });
}

void ThreadGroup::runHere(const std::function<void()>& work) {
  try {
    work();
  } catch (...) {
    const std::lock_guard lock(mutex_);
    if (!firstError_) firstError_ = std::current_exception();
    cancellation_.request();
  }
}

void ThreadGroup::wait() {
  for (std::thread& thread : threads_) thread.join();
  threads_.clear();
}

void ThreadGroup::throwIfFailed() const {
  if (firstError_) std::rethrow_exception(firstError_);
}

}  // namespace waybill
