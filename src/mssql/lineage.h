#pragma once

// dpone's `__dpone__*` columns, which a publication fills. docs/admission.md lists them.

#include "mssql/layout.h"

namespace waybill::mssql {

bool isLineage(const CatalogColumn& column);

/// For such a column that the source does not supply. Adds to `layout` how it is filled, or else a problem.
void planLineage(Layout& layout, const CatalogColumn& column, Problems& problems);

/// The SQL for what `run` puts into `column`. Adds what that refers to to `parameters`.
std::string lineageValue(const Layout::Lineage& column, const RunRecord& run, Parameters& parameters);

}  // namespace waybill::mssql
