#include "mariadb/snapshot.h"

#include <fmt/core.h>

namespace waybill::mariadb {
namespace {

/// New writers queue behind a waiting lock, so it must not wait long.
constexpr std::chrono::seconds kLockPatience{2};

void begin(Connection& connection, const std::string& table) {
  connection.execute("START TRANSACTION READ ONLY");
  touchTable(connection, table);
}

}  // namespace

void touchTable(Connection& connection, const std::string& table) {
  connection.execute(fmt::format("SELECT * FROM {} LIMIT 0", table));
}

SnapshotSessions beginSnapshot(Lease session, const std::string& table) {
  begin(*session, table);
  SnapshotSessions snapshot;
  snapshot.push_back(std::move(session));
  return snapshot;
}

void widenQuietSnapshot(SnapshotSessions& snapshot, Pool& pool, const std::string& table, uint32_t count,
                        const Cancellation& cancellation) {
  try {
    while (snapshot.size() < count) {
      Lease session(pool, cancellation);
      // An ALTER that waits for the first session would make this one wait for ever.
      session->setLockWait(std::chrono::seconds(0));
      begin(*session, table);
      snapshot.push_back(std::move(session));
    }
  } catch (const ServerError&) {
    // Fewer sessions read the same rows.
  }
}

// Equal binlog positions would not do instead of the lock: a write need not be logged.
void widenSnapshotUnderLock(SnapshotSessions& snapshot, Pool& pool, const std::string& table, uint32_t count,
                            const Cancellation& cancellation) {
  try {
    const std::unique_ptr<Connection> guard = pool.take(cancellation);
    widenQuietSnapshot(snapshot, pool, table, count, cancellation);
    // Only with these does LOCK TABLES wait for transactions that have written and not yet committed.
    guard->execute("SET autocommit = 0, innodb_table_locks = 1");
    guard->setLockWait(kLockPatience);
    guard->execute(fmt::format("LOCK TABLES {} READ", table));
    for (const Lease& session : snapshot) session->execute(fmt::format("SELECT 1 FROM {} LIMIT 1", table));
    // Fails if the guard, and with it the lock, was lost meanwhile.
    guard->execute("UNLOCK TABLES");
  } catch (const ServerError&) {
    while (snapshot.size() > 1) snapshot.pop_back();
  }
}

}  // namespace waybill::mariadb
