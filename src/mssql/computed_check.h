#pragma once

#include "mssql/layout.h"

namespace waybill::mssql {

/// Inside a publication, once the stages are inserted. Throws unless the target has computed the values that
/// the source sent, row by row. `published` follows FROM, and selects the rows that were inserted.
void checkComputedColumns(Link& link, const Layout& layout, const std::string& runKey,
                          const StagedRows& staged, const std::string& published,
                          const Parameters& parameters);

}  // namespace waybill::mssql
