#pragma once

#include <memory>
#include <span>
#include <vector>

#include "mariadb/changes/server_log.h"
#include "ports/change_source.h"

namespace waybill::mariadb {

/// As ChangeSource::snapshots. Until the last of them is destroyed, nobody can alter or replace the tables.
/// `log` must outlive them.
std::vector<std::unique_ptr<Snapshot>> takeSnapshots(const ServerLog& log, std::span<const TableName> tables);

}  // namespace waybill::mariadb
