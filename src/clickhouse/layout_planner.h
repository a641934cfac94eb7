#pragma once

#include "clickhouse/layout.h"

namespace waybill::clickhouse {

// Each fills in a layout that has its table's name, and adds every problem.

/// For a table that is missing.
void designTable(Link& link, Layout& layout, std::span<const ColumnRequest> requests,
                 const TableDesign& design, Problems& problems);

/// For the table `layout.found`, which has `columns`.
void matchTable(Link& link, Layout& layout, std::span<const ColumnRequest> requests,
                const std::vector<CatalogColumn>& columns, Problems& problems);

}  // namespace waybill::clickhouse
