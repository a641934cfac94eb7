#pragma once

// What the storage engines mean for a read.

#include <string>
#include <string_view>

#include "mariadb/catalog.h"

namespace waybill::mariadb {

/// Why one SELECT of an engine's table sees a single state of it.
enum class Consistency { Snapshot, TableLock, Unknown };

Consistency consistencyOf(std::string_view engine);

/// Adds a problem for each column whose values ColumnStore would send wrongly. `table` has no engine if it is
/// a view or a query, and `relation` is what follows FROM.
void refuseMisreadFractions(Connection& connection, const CatalogTable& table, const std::string& relation,
                            Problems& problems);

}  // namespace waybill::mariadb
