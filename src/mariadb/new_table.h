#pragma once

#include "mariadb/layout.h"

namespace waybill::mariadb {

/// The column that `request` asks for in a table that is created. Adds a problem if its type is unknown.
std::optional<LoadedColumn> wantedColumn(const ColumnRequest& request, const Layout& layout,
                                         Problems& problems);

/// Fills in the columns and the definition of a table that does not exist yet, and adds notes to the plan.
/// Gives no column at all if one has a problem.
void designTable(Layout& layout, std::span<const ColumnRequest> requests, const TableDesign& design,
                 Problems& problems);

}  // namespace waybill::mariadb
