#pragma once

#include <chrono>
#include <memory>

#include "core/table_name.h"
#include "mariadb/target_server.h"
#include "ports/journal.h"

namespace waybill::mariadb {

/// `server` must outlive the journal.
std::unique_ptr<Journal> makeJournal(TargetServer& server, const TableName& target,
                                     std::chrono::milliseconds lockTimeout, const Cancellation& cancellation);

}  // namespace waybill::mariadb
