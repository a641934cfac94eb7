#pragma once

#include <memory>

#include "core/table_name.h"
#include "mssql/link_pool.h"
#include "ports/journal.h"

namespace waybill::mssql {

/// Has a connection of its own, which runs only short statements. So the server notices at once when
/// the process dies, and frees the lock that shows it as a run's owner.
std::unique_ptr<Journal> makeJournal(LinkPool& pool, const TableName& target,
                                     std::chrono::milliseconds lockTimeout, const Cancellation& cancellation);

}  // namespace waybill::mssql
