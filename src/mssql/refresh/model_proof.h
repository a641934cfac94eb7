#pragma once

#include <string_view>

#include "mssql/catalog.h"
#include "mssql/refresh/model_proof_trace.h"

namespace waybill::mssql {

/// Proves that `sql` is one read-only query that does not read `target`, even through views, synonyms,
/// functions, computed columns or security policies. Only reads the catalog, and `target` need not exist.
ModelTrace traceOnServer(Link& link, const DatabaseInfo& database, std::string_view sql,
                         const TableName& target);

/// The isolation level under which the model sees all that it reads as of one moment. Empty: READ COMMITTED.
std::string_view isolationFor(Link& link, const DatabaseInfo& database, const ModelTrace& trace);

}  // namespace waybill::mssql
