#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "mariadb/pool.h"

namespace waybill::mariadb {

/// Sessions in read-only transactions, which all see a table in one and the same state. Nobody can alter or
/// replace the table until they commit. `table` is quoted, and may be a view.
using SnapshotSessions = std::vector<Lease>;

/// Fails unless the user may select every column. In a transaction, it keeps the table's definition as it is.
void touchTable(Connection& connection, const std::string& table);

/// One session, whose first read decides the state. It holds the table before that, since a table that was
/// renamed into place after the state was decided would lack its latest rows.
SnapshotSessions beginSnapshot(Lease session, const std::string& table);

/// For a table that nobody writes to. Adds sessions up to `count`, or as many as the server allows.
void widenQuietSnapshot(SnapshotSessions& snapshot, Pool& pool, const std::string& table, uint32_t count,
                        const Cancellation& cancellation);

/// The same for an InnoDB table that is being written. Keeps writers out for the moment in which the sessions
/// decide their state. Adds none if it cannot lock the table at once. Call it before the first read.
void widenSnapshotUnderLock(SnapshotSessions& snapshot, Pool& pool, const std::string& table, uint32_t count,
                            const Cancellation& cancellation);

}  // namespace waybill::mariadb
