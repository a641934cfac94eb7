#pragma once

#include <future>
#include <string>
#include <vector>

#include "clickhouse/known_server.h"
#include "clickhouse/table_state.h"
#include "ports/server.h"

namespace waybill::clickhouse {

/// Adds every reason why `options.table`, which is `table` or missing, cannot be published by an exchange:
/// the server, the databases, the grants and `checkTable`.
void checkPublishable(Link& link, KnownServer& known, const SinkOptions& options,
                      const std::optional<TableState>& table, Problems& problems,
                      std::vector<std::string>& notes);

/// What `checkTable` needs to know of the views and tables that pass writes on to `table`.
std::future<std::vector<std::string>> askForFeeders(const Link& link, const TableState& table,
                                                    const SinkOptions& options);
/// Its engine, and the views and tables that depend on it.
void checkTable(const TableState& table, const std::vector<std::string>& feeders, const SinkOptions& options,
                Problems& problems);

/// For a table under GenerationRules that is no plain MergeTree.
void refuseChangingRows(const TableName& table, Problems& problems);

/// `engine` may have arguments. False if it is refused.
bool checkEngine(const TableName& table, std::string_view engine, Problems& problems);

/// Checks only the server's version, the databases and the grants, with `onTarget` as the target's.
void checkAccess(Link& link, const SinkOptions& options, const std::string& onTarget, Problems& problems);

}  // namespace waybill::clickhouse
