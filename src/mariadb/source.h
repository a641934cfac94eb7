#pragma once

#include <memory>

#include "mariadb/pool.h"
#include "ports/server.h"

namespace waybill::mariadb {

/// `pool` and `cancellation` must outlive the source.
std::unique_ptr<TableSource> makeSource(Pool& pool, SourceOptions options, const Cancellation& cancellation);

}  // namespace waybill::mariadb
