#pragma once

#include <memory>

#include "mariadb/pool.h"
#include "ports/change_source.h"

namespace waybill::mariadb {

/// Follows the binary log. `pool` and `cancellation` must outlive it.
std::unique_ptr<ChangeSource> makeChangeSource(Pool& pool, const ChangeSourceOptions& options,
                                               const Cancellation& cancellation);

}  // namespace waybill::mariadb
