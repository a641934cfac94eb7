#include "mariadb/pool.h"

namespace waybill::mariadb {

std::unique_ptr<Connection> Pool::take(const Cancellation& cancellation) {
  while (std::unique_ptr<Connection> connection = idle_.take()) {
    if (!connection->isOpen()) continue;
    connection->setCancellation(cancellation);
    connection->setTimeout(endpoint_.timeout);
    connection->setLockWait(connection->usualLockWait());
    return connection;
  }
  return std::make_unique<Connection>(endpoint_, cancellation);
}

void Pool::give(std::unique_ptr<Connection> connection) {
  if (!connection || !connection->isOpen() || connection->inTransaction() || connection->isSwollen()) return;
  idle_.put(std::move(connection));
}

}  // namespace waybill::mariadb
