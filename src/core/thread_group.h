#pragma once

#include <exception>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

#include "core/cancellation.h"

namespace waybill {

/// Threads that fail together: the first exception cancels the rest, and is the one that is thrown.
class ThreadGroup {
 public:
  explicit ThreadGroup(const Cancellation& parent) : cancellation_(&parent) {}
  /// Cancels and joins any threads that `wait` has not.
  ~ThreadGroup();
  ThreadGroup(const ThreadGroup&) = delete;
  ThreadGroup& operator=(const ThreadGroup&) = delete;

  const Cancellation& cancellation() const { return cancellation_; }
  void start(std::function<void()> work);
  /// Does `work` on this thread as one of the group.
  void runHere(const std::function<void()>& work);
  void wait();
  /// After `wait`.
  void throwIfFailed() const;

 private:
  Cancellation cancellation_;
  std::mutex mutex_;
  std::exception_ptr firstError_;
  std::vector<std::thread> threads_;
};

}  // namespace waybill
