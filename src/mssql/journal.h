#pragma once

#include <memory>

#include "core/table_name.h"
#include "mssql/main_link.h"
#include "ports/journal.h"

namespace waybill::mssql {

/// Has a connection of its own for the lock that shows this process as a run's owner, and for heartbeats. It
/// runs only short statements, so the server notices at once when the process dies. The rest goes through
/// `main`, if that is given and free.
std::unique_ptr<Journal> makeJournal(LinkPool& pool, const TableName& target,
                                     std::chrono::milliseconds lockTimeout, const Cancellation& cancellation,
                                     std::shared_ptr<MainLink> main = nullptr);

}  // namespace waybill::mssql
