#pragma once

#include <atomic>
#include <mutex>
#include <set>
#include <string>

namespace waybill::clickhouse {

/// What one load has found in order on a server, so that the next need not ask. Thread-safe.
class KnownServer {
 public:
  bool hasJournal() const { return hasJournal_; }
  void noteJournal() { hasJournal_ = true; }

  /// Whether tables can be exchanged between this database and `waybill`, and both exist.
  bool isFit(const std::string& database) const {
    const std::lock_guard lock(mutex_);
    return fitDatabases_.contains(database);
  }
  void noteFit(const std::string& database) {
    const std::lock_guard lock(mutex_);
    fitDatabases_.insert(database);
  }

 private:
  std::atomic<bool> hasJournal_{false};
  mutable std::mutex mutex_;
  std::set<std::string> fitDatabases_;
};

}  // namespace waybill::clickhouse
