#pragma once

#include <memory>

#include "mariadb/pool.h"
#include "ports/change_sink.h"

namespace waybill::mariadb {

/// For the mirrors of the pool's server. The arguments must outlive it.
std::unique_ptr<Replayer> makeReplayer(Pool& pool, const Cancellation& cancellation);

}  // namespace waybill::mariadb
