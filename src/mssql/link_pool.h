#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <string>

#include "core/idle_pool.h"
#include "core/thread_group.h"
#include "mssql/catalog.h"
#include "mssql/link.h"

namespace waybill::mssql {

/// Lets `work` use `link`, and then gives that to `home.put`. If `work` fails, the connection may be left in
/// a transaction or at another isolation level, so `home` gets it only to learn that it is lost.
template <class Home>
void lend(std::unique_ptr<Link> link, const std::function<void(Link&)>& work, Home& home) {
  try {
    work(*link);
  } catch (...) {
    if (!link->connection().isOpen()) home.put(std::move(link));
    throw;
  }
  home.put(std::move(link));
}

/// What the sources, sinks and journals of one database share: idle connections, and the answers that need
/// to be asked for only once. Thread-safe.
class LinkPool {
 public:
  explicit LinkPool(Endpoint endpoint) : endpoint_(std::move(endpoint)) {}

  const Endpoint& endpoint() const { return endpoint_; }

  /// An idle connection, or a new one. `cancellation` must outlive its use.
  std::unique_ptr<Link> take(std::chrono::milliseconds lockTimeout, const Cancellation& cancellation);
  /// `link` may be null, and has no open transaction. It is closed unless it is as good as new.
  void put(std::unique_ptr<Link> link);
  /// Opens connections in the background, until `count` are idle or on their way. A failure is left for
  /// `take` to meet again.
  void openAhead(size_t count, std::chrono::milliseconds lockTimeout);
  /// How many connections have come back lost. One that was kept meanwhile has probably shared their fate.
  uint64_t losses() const { return losses_; }
  /// Lends a connection to `work`, as `lend` does.
  void withLink(const Cancellation& cancellation, const std::function<void(Link&)>& work);

  // These ask through `link` the first time.

  DatabaseInfo database(Link& link);
  /// Nothing if the server has no such collation, and 0 if it is for Unicode only.
  std::optional<int> codePageOf(Link& link, const std::string& collation);

  /// Whether `check` holds. Once it has for `fact`, it is taken to hold without asking.
  bool holds(const std::string& fact, const std::function<bool()>& check);

 private:
  template <class T, class Ask>
  T remembered(std::map<std::string, T>& answers, const std::string& question, const Ask& ask);

  std::unique_ptr<Link> takeIdle(const Cancellation& cancellation);
  void openOne(std::chrono::milliseconds lockTimeout);

  const Endpoint endpoint_;
  IdlePool<Link> idle_;
  std::atomic<uint64_t> losses_{0};

  std::mutex mutex_;
  std::map<std::string, DatabaseInfo> database_;
  std::map<std::string, std::optional<int>> codePages_;
  std::set<std::string> facts_;
  size_t opening_ = 0;
  size_t waiting_ = 0;  ///< For those that are opening.
  std::condition_variable opened_;

  const Cancellation never_;
  ThreadGroup openers_{never_};  ///< Last, so that its threads are joined first.
};

}  // namespace waybill::mssql
