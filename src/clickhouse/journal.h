#pragma once

#include <memory>

#include "clickhouse/link.h"
#include "ports/server.h"

namespace waybill::clickhouse {

/// The journal of `options.table`, which has its database. `pool` and `cancellation` must outlive it.
std::unique_ptr<Journal> makeJournal(ClientPool& pool, const SinkOptions& options,
                                     const Cancellation& cancellation);

}  // namespace waybill::clickhouse
