#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <mutex>

#include "mssql/link_pool.h"

namespace waybill::mssql {

/// The connection that takes a load's catalog queries, journal, DDL and publication, one after the other.
///
/// Babelfish parses each kind of statement slowly the first time that a session meets it, about 0.7 s in all
/// for these, so only one session should. Thread-safe.
class MainLink {
 public:
  MainLink(LinkPool& pool, std::chrono::milliseconds lockTimeout) : pool_(pool), lockTimeout_(lockTimeout) {}
  ~MainLink() { pool_.put(std::move(kept_)); }
  MainLink(const MainLink&) = delete;
  MainLink& operator=(const MainLink&) = delete;

  /// Whether `take` would give the main connection. While that is lent or lost, it gives one of the pool's.
  bool isReady();
  std::unique_ptr<Link> take(const Cancellation& cancellation);
  /// As LinkPool::put.
  void put(std::unique_ptr<Link> link);

  /// Lends it to `work`, as `lend` does, once earlier callers have finished.
  void use(const Cancellation& cancellation, const std::function<void(Link&)>& work);

 private:
  LinkPool& pool_;
  const std::chrono::milliseconds lockTimeout_;
  std::timed_mutex turn_;

  std::mutex mutex_;
  std::unique_ptr<Link> kept_;
  uint64_t lossesWhenKept_ = 0;
};

}  // namespace waybill::mssql
