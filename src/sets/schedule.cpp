#include "sets/schedule.h"

#include <algorithm>
#include <map>
#include <utility>

namespace waybill::sets {

Schedule::Schedule(size_t tables, const std::vector<Dependency>& dependencies, uint32_t lanes,
                   uint32_t workers)
    : lanes_(lanes), workers_(workers), tables_(tables), free_(workers) {
  for (const auto& [first, then] : dependencies) {
    if (first == then) continue;
    tables_[first].dependents.push_back(then);
    ++tables_[then].awaited;
  }
  for (size_t table = 0; table < tables; ++table)
    (tables_[table].awaited == 0 ? ready_ : blocked_).insert(table);
}

size_t Schedule::tableInCycle() const {
  std::map<size_t, size_t> awaits;
  for (const size_t table : blocked_) {
    for (const size_t dependent : tables_[table].dependents) awaits.emplace(dependent, table);
  }
  size_t table = *blocked_.begin();
  for (std::set<size_t> seen; seen.insert(table).second;) table = awaits.at(table);
  return table;
}

std::optional<size_t> Schedule::next() {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return ready_.empty() ? blocked_.empty() || running_ == 0 : free_ > 0; });
  if (ready_.empty() && blocked_.empty()) return std::nullopt;
  const size_t table = ready_.empty() ? tableInCycle() : *ready_.begin();
  ready_.erase(table);
  blocked_.erase(table);
  tables_[table].workers = 1;
  --free_;
  ++running_;
  changed_.notify_all();
  return table;
}

bool Schedule::claimWorker(size_t table) {
  const std::lock_guard lock(mutex_);
  const auto sharers = static_cast<uint32_t>(std::min<size_t>(running_ + ready_.size(), lanes_));
  if (free_ <= sharers - running_ || tables_[table].workers * sharers >= workers_) return false;
  --free_;
  ++tables_[table].workers;
  return true;
}

void Schedule::releaseWorkers(size_t table) {
  const std::lock_guard lock(mutex_);
  free_ += std::exchange(tables_[table].workers, 1) - 1;
  changed_.notify_all();
}

void Schedule::finish(size_t table) {
  const std::lock_guard lock(mutex_);
  free_ += std::exchange(tables_[table].workers, 0);
  --running_;
  for (const size_t dependent : tables_[table].dependents) {
    if (--tables_[dependent].awaited == 0 && blocked_.erase(dependent) > 0) ready_.insert(dependent);
  }
  changed_.notify_all();
}

}  // namespace waybill::sets
