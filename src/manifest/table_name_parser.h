#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "sets/table_pattern.h"

namespace waybill::manifest {

/// Reads `name` or `schema.name`. A part in [brackets], "quotes" or `backticks` may hold dots, and its
/// closing mark doubled. Throws ErrorKind::Usage.
TableName parseTableName(std::string_view text);

/// Reads such names with commas between them. Outside quotes, `*` and `?` in a table's name are wildcards.
std::vector<sets::TablePattern> parseTablePatterns(std::string_view text);

/// Reads names of one part, quoted likewise, with commas between them.
std::vector<std::string> parseColumnList(std::string_view text);

}  // namespace waybill::manifest
