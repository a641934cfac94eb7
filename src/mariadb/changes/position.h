#pragma once

#include <string>
#include <string_view>

#include "mariadb/binlog/log_point.h"
#include "ports/changes.h"

namespace waybill::mariadb {

/// The token is the GTIDs. The context is a line about the file, then the table's Definition::text, which
/// is empty for a table that is gone. docs/journal.md has the format.
Position positionOf(const binlog::LogPoint& point, std::string_view definition);

/// Throws, with the remedy, unless `positionOf` made it.
binlog::LogPoint pointOf(const Position& position);
std::string_view definitionTextOf(const Position& position);

}  // namespace waybill::mariadb
