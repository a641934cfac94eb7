#pragma once

#include <memory>

#include "mssql/link_pool.h"
#include "ports/server.h"

namespace waybill::mssql {

/// Connects only once it is used. `pool` and `cancellation` must outlive the sink and its journal.
std::unique_ptr<StagedSink> makeSink(LinkPool& pool, SinkOptions options, const Cancellation& cancellation);

}  // namespace waybill::mssql
