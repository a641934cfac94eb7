#pragma once

// Nothing can lock other writers out of a table. A write that began before an exchange goes on into the old
// table, so that one is examined before it is dropped.

#include <chrono>
#include <string>
#include <vector>

#include "clickhouse/table_state.h"

namespace waybill::clickhouse {

/// The server does not say which tables a running statement uses, so its text must tell. Matches every
/// statement if the name could be spelled in several ways.
std::string patternOfMention(const std::string& name);

/// Waits until the statements that are now running, and that may write to `target`, have ended.
/// Throws ErrorKind::LockTimeout after `patience`.
void awaitWritesInFlight(Link& link, const TableName& target, std::chrono::milliseconds patience);

/// The views and tables that pass writes on to `target`, which `awaitWritesInFlight` cannot see.
std::vector<std::string> findFeeders(Link& link, const TableState& target);

}  // namespace waybill::clickhouse
