#pragma once

#include "mariadb/layout.h"

namespace waybill::mariadb {

/// For a user without PROCESS, who cannot list the keys that refer to `table`. Deletes the rows that meet
/// `condition`, and gives their number. Throws if another row may refer to one; the caller must then roll
/// back.
uint64_t deleteUnreferenced(Connection& connection, const Grants& grants, const TableName& table,
                            const std::string& condition);

/// InnoDB checks foreign keys row by row, and cascades deletes. So a publication turns that off, and calls
/// this once all rows are in. Throws if a row of `table` that meets `condition` refers to none or, if rows
/// were removed other than by `deleteUnreferenced`, a row of any table refers to none of `table`. The rows
/// referred to stay locked.
void checkForeignKeys(Connection& connection, const Grants& grants, const TableName& table,
                      const std::string& condition, bool removedRows);

}  // namespace waybill::mariadb
