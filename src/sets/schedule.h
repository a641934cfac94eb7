#pragma once

#include <condition_variable>
#include <cstdint>
#include <mutex>
#include <optional>
#include <set>
#include <vector>

namespace waybill::sets {

/// Hands out tables, which go by number, and shares workers among those that are running. Thread-safe.
///
/// Each running table has one worker, and gets more from those that no waiting table needs.
class Schedule {
 public:
  struct Dependency {
    size_t first = 0;
    size_t then = 0;
  };

  /// At most `lanes` threads may call `next`.
  Schedule(size_t tables, const std::vector<Dependency>& dependencies, uint32_t lanes, uint32_t workers);

  /// Waits for a table that can start: the first whose dependencies have finished, or else one of a
  /// cycle. Nothing once every table has started.
  std::optional<size_t> next();
  /// Whether the table may have one more worker. It keeps that until `releaseWorkers`.
  bool claimWorker(size_t table);
  /// Leaves the table its first worker.
  void releaseWorkers(size_t table);
  void finish(size_t table);

 private:
  struct Table {
    std::vector<size_t> dependents;
    size_t awaited = 0;
    uint32_t workers = 0;
  };

  /// For when nothing runs and every table is blocked.
  size_t tableInCycle() const;

  const uint32_t lanes_;
  const uint32_t workers_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::vector<Table> tables_;
  std::set<size_t> ready_;
  std::set<size_t> blocked_;
  uint32_t running_ = 0;
  uint32_t free_;
};

}  // namespace waybill::sets
