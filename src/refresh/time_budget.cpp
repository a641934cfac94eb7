#include "refresh/time_budget.h"

#include <fmt/core.h>

#include "ports/refresh_records.h"

namespace waybill::refresh {

TimeBudget::TimeBudget(std::optional<std::chrono::milliseconds> limit, const Cancellation& parent)
    : limit_(limit), cancellation_(&parent) {
  if (!limit) return;
  clock_ = std::thread([this, deadline = std::chrono::steady_clock::now() + *limit] {
    std::unique_lock lock(mutex_);
    spent_ = !stop_.wait_until(lock, deadline, [&] { return stopping_; });
    if (spent_) cancellation_.request();
  });
}

TimeBudget::~TimeBudget() {
  stopClock();
}

void TimeBudget::stopClock() {
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
  }
  stop_.notify_one();
  if (clock_.joinable()) clock_.join();
}

void TimeBudget::stop() {
  stopClock();
  if (!spent_) return;
  throw Blocked(
      kBudgetExceeded,
      fmt::format("the day took longer than the time budget of {:g} s; raise it, or make the model faster",
                  std::chrono::duration<double>(limit_.value()).count()));
}

}  // namespace waybill::refresh
