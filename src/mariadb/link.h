#pragma once

#include <chrono>
#include <memory>
#include <string>

#include "mariadb/pool.h"

namespace waybill::mariadb {

/// A connection that works on a target, and may hold named locks. One thread at a time.
///
/// Destroying it undoes an open transaction and gives up its locks.
class Link {
 public:
  Link(Pool& pool, std::chrono::milliseconds lockTimeout, const Cancellation& cancellation);
  ~Link();
  Link(Link&&) = default;

  Connection& operator*() const { return *connection_; }
  Connection* operator->() const { return connection_.get(); }
  std::chrono::milliseconds lockTimeout() const { return lockTimeout_; }

  /// A second connection to the same server.
  Link another() const { return {pool_, lockTimeout_, *cancellation_}; }

  /// Follows the statement that gave `outcome`. Throws ErrorKind::Value, saying `what` went wrong, if the
  /// server warned of anything.
  void refuseWarnings(const Outcome& outcome, std::string_view what);

  /// Takes a named lock. False if someone else held it for all of `wait`.
  bool tryLock(const std::string& name, std::chrono::milliseconds wait);
  /// As `tryLock`, but throws ErrorKind::LockTimeout. `holder` says who that would be.
  void lock(const std::string& name, std::chrono::milliseconds wait, std::string_view holder);
  void unlock(const std::string& name);

  /// Lets later statements wait that long for a lock, and be silent while they work on that many rows.
  void allow(std::chrono::milliseconds lockWait, uint64_t rows);

  void setCancellation(const Cancellation& cancellation);
  /// For a session that has been changed in a way that others must not inherit.
  void closeAfterUse() { reusable_ = false; }

 private:
  Pool& pool_;
  const Cancellation* cancellation_;
  std::unique_ptr<Connection> connection_;
  const std::chrono::milliseconds lockTimeout_;
  std::chrono::milliseconds silence_;
  int locks_ = 0;
  bool reusable_ = true;
};

}  // namespace waybill::mariadb
