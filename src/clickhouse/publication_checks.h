#pragma once

#include <string>
#include <vector>

#include "clickhouse/table_state.h"
#include "ports/server.h"

namespace waybill::clickhouse {

/// Adds every reason why `options.table`, which may be missing, cannot be published by an exchange:
/// the server, the databases, the grants and `checkTable`.
void checkPublishable(Link& link, const SinkOptions& options, Problems& problems,
                      std::vector<std::string>& notes);

/// Its engine, and the views and tables that depend on it.
void checkTable(Link& link, const TableState& table, const SinkOptions& options, Problems& problems);

/// `engine` may have arguments. False if it is refused.
bool checkEngine(const TableName& table, std::string_view engine, Problems& problems);

/// Checks only the server's version, the databases and the grants, with `onTarget` as the target's.
void checkAccess(Link& link, const SinkOptions& options, const std::string& onTarget, Problems& problems);

}  // namespace waybill::clickhouse
