#pragma once

#include <chrono>
#include <condition_variable>
#include <mutex>
#include <optional>
#include <thread>

#include "core/cancellation.h"

namespace waybill::refresh {

/// Cancels work that takes too long, unless it has reached the point where it must be finished.
class TimeBudget {
 public:
  /// `parent` must outlive it.
  TimeBudget(std::optional<std::chrono::milliseconds> limit, const Cancellation& parent);
  ~TimeBudget();
  TimeBudget(const TimeBudget&) = delete;
  TimeBudget& operator=(const TimeBudget&) = delete;

  const Cancellation& cancellation() const { return cancellation_; }
  /// Stops the clock. Throws Blocked if the time had run out.
  void stop();

 private:
  void stopClock();

  const std::optional<std::chrono::milliseconds> limit_;
  Cancellation cancellation_;
  std::mutex mutex_;
  std::condition_variable stop_;
  bool stopping_ = false;
  bool spent_ = false;
  std::thread clock_;
};

}  // namespace waybill::refresh
