#pragma once

#include <memory>

#include "core/idle_pool.h"
#include "mariadb/connection.h"

namespace waybill::mariadb {

/// The connections to one server. Thread-safe.
class Pool {
 public:
  explicit Pool(Endpoint endpoint) : endpoint_(std::move(endpoint)) {}

  const Endpoint& endpoint() const { return endpoint_; }

  /// An idle connection, or else a new one.
  std::unique_ptr<Connection> take(const Cancellation& cancellation);
  /// Keeps a connection for later, unless it is null, has ended or is in a transaction. It must hold no
  /// lock, and have no setting changed except through its own methods. Safe in a destructor.
  void give(std::unique_ptr<Connection> connection);

 private:
  const Endpoint endpoint_;
  IdlePool<Connection> idle_;
};

/// A connection that goes back to its pool at the end of the scope, on the terms of Pool::give.
class Lease {
 public:
  Lease(Pool& pool, const Cancellation& cancellation) : pool_(&pool), connection_(pool.take(cancellation)) {}
  ~Lease() { pool_->give(std::move(connection_)); }
  Lease(Lease&&) = default;

  Connection& operator*() const { return *connection_; }
  Connection* operator->() const { return connection_.get(); }

 private:
  Pool* pool_;
  std::unique_ptr<Connection> connection_;
};

}  // namespace waybill::mariadb
