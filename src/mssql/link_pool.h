#pragma once

#include <chrono>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <string>

#include "core/idle_pool.h"
#include "mssql/catalog.h"
#include "mssql/link.h"

namespace waybill::mssql {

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
  /// Lends a connection to `work`. If that fails, the connection may be left in a transaction or at another
  /// isolation level, so it is not used again.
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

  const Endpoint endpoint_;
  IdlePool<Link> idle_;

  std::mutex mutex_;
  std::map<std::string, DatabaseInfo> database_;
  std::map<std::string, std::optional<int>> codePages_;
  std::set<std::string> facts_;
};

}  // namespace waybill::mssql
