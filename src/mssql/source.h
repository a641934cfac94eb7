#pragma once

#include <memory>

#include "mssql/link_pool.h"
#include "ports/server.h"

namespace waybill::mssql {

/// Connects only once it is used. `pool` and `cancellation` must outlive the source.
std::unique_ptr<TableSource> makeSource(LinkPool& pool, SourceOptions options,
                                        const Cancellation& cancellation);

}  // namespace waybill::mssql
