#pragma once

// What InnoDB and the server allow in one table.

#include <span>
#include <string>
#include <vector>

#include "mariadb/target_column.h"

namespace waybill::mariadb {

/// Turns as few VARCHAR and VARBINARY columns into TEXT and BLOB as it takes for any row to fit, the longest
/// first, and only from among `movable`. Gives their names, or nothing if even that is not enough.
std::optional<std::vector<std::string>> fitRow(std::span<const LoadedColumn> columns,
                                               std::vector<LoadedColumn*> movable, uint32_t pageBytes,
                                               int serverVersion);

/// Whether an index can hold all of these columns in full.
bool fitsIndex(std::span<const LoadedColumn* const> key, uint32_t pageBytes);

/// The parts of an index on as many of these columns as fit, with long strings cut to a prefix.
std::string indexParts(std::span<const LoadedColumn* const> key, uint32_t pageBytes);

}  // namespace waybill::mariadb
