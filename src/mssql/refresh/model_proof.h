#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "mssql/catalog.h"

namespace waybill::mssql {

/// Proves that `sql` is one read-only query that does not read `target`, even through views, synonyms,
/// functions, computed columns or security policies. Gives what stands in the way, each continuing
/// "model M ..." and with what to do; nothing if it is proven. Only reads the catalog, and `target` need not
/// exist.
std::vector<std::string> objectToModel(Link& link, const DatabaseInfo& database, std::string_view sql,
                                       const TableName& target);

}  // namespace waybill::mssql
