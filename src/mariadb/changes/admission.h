#pragma once

#include <optional>

#include "mariadb/binlog/definition.h"
#include "mariadb/changes/server_log.h"
#include "ports/table_source.h"

namespace waybill::mariadb {

/// As ChangeSource::admit.
void admitServer(const ServerLog& log, Problems& problems);
/// The part of that which can change while the server runs, without the log showing it.
void checkReplicaLogs(Connection& connection, Problems& problems);

/// What to do about a server that logs statements. Empty if it logs rows.
std::string adviceOnFormat(Connection& connection);

/// The table as it is now. Adds every reason not to follow it. Nothing if there is one, or no such table.
std::optional<binlog::Definition> readDefinition(Connection& connection, const TableName& name,
                                                 Problems& problems);

/// As ChangeSource::describe gives it.
SourceTable sourceTableOf(const TableName& name, const binlog::Definition& definition,
                          const SessionFacts& server);

}  // namespace waybill::mariadb
