#pragma once

#include "mariadb/layout.h"

namespace waybill::mariadb {

/// InnoDB checks foreign keys row by row, and cascades deletes. So a publication turns that off, and calls
/// this once all rows are in. Throws if a row of `table` that meets `condition` refers to none or, if rows
/// were removed, a row of any table refers to none of `table`. The rows referred to stay locked.
void checkForeignKeys(Connection& connection, const Grants& grants, const TableName& table,
                      const std::string& condition, bool removedRows);

}  // namespace waybill::mariadb
