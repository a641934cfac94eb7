#pragma once

#include <memory>

#include "mssql/link_pool.h"
#include "mssql/source_columns.h"
#include "ports/server.h"

namespace waybill::mssql {

/// Connects only once it is used. `pool` and `cancellation` must outlive the source.
/// `derived` are expressions that follow the source's own columns.
std::unique_ptr<TableSource> makeSource(LinkPool& pool, SourceOptions options,
                                        const Cancellation& cancellation,
                                        std::vector<ColumnReading> derived = {});

}  // namespace waybill::mssql
