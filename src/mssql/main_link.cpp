#include "mssql/main_link.h"

namespace waybill::mssql {

bool MainLink::isReady() {
  const std::lock_guard lock(mutex_);
  return kept_ && lossesWhenKept_ == pool_.losses();
}

std::unique_ptr<Link> MainLink::take(const Cancellation& cancellation) {
  std::unique_lock lock(mutex_);
  std::unique_ptr<Link> link = std::move(kept_);
  if (lossesWhenKept_ != pool_.losses()) link.reset();
  lock.unlock();
  if (!link) return pool_.take(lockTimeout_, cancellation);
  link->reuse(lockTimeout_, cancellation);
  return link;
}

void MainLink::put(std::unique_ptr<Link> link) {
  if (link && link->connection().isOpen() && link->isReusable()) {
    const std::lock_guard lock(mutex_);
    if (lossesWhenKept_ != pool_.losses()) kept_.reset();
    // If one is kept already, it only stood in for this one.
    std::swap(kept_, link);
    lossesWhenKept_ = pool_.losses();
  }
  pool_.put(std::move(link));
}

void MainLink::use(const Cancellation& cancellation, const std::function<void(Link&)>& work) {
  std::unique_lock turn(turn_, std::defer_lock);
  while (!turn.try_lock_until(std::chrono::system_clock::now() + Cancellation::kPollInterval))
    cancellation.check();
  lend(take(cancellation), work, *this);
}

}  // namespace waybill::mssql
