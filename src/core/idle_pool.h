#pragma once

#include <chrono>
#include <memory>
#include <mutex>
#include <vector>

namespace waybill {

/// Connections that nobody is using, so that the tables of one command need not each log in. Thread-safe.
template <class Connection>
class IdlePool {
 public:
  /// The one returned last, or null. Those that a server or firewall may have dropped meanwhile are closed.
  std::unique_ptr<Connection> take() {
    const std::lock_guard lock(mutex_);
    std::erase_if(idle_, [now = Clock::now()](const Entry& entry) { return now - entry.since > kKeptFor; });
    if (idle_.empty()) return nullptr;
    std::unique_ptr<Connection> connection = std::move(idle_.back().connection);
    idle_.pop_back();
    return connection;
  }

  /// `connection` must be as good as new: open, and with no transaction, lock or unread reply.
  void put(std::unique_ptr<Connection> connection) {
    const std::lock_guard lock(mutex_);
    idle_.push_back({std::move(connection), Clock::now()});
  }

  size_t size() {
    const std::lock_guard lock(mutex_);
    return idle_.size();
  }

  /// For when one connection is found lost, since the others have probably shared its fate.
  void clear() {
    const std::lock_guard lock(mutex_);
    idle_.clear();
  }

 private:
  using Clock = std::chrono::steady_clock;
  static constexpr std::chrono::seconds kKeptFor{20};

  struct Entry {
    std::unique_ptr<Connection> connection;
    Clock::time_point since;
  };

  std::mutex mutex_;
  std::vector<Entry> idle_;
};

}  // namespace waybill
