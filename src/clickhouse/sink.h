#pragma once

#include "clickhouse/known_server.h"
#include "clickhouse/link.h"
#include "ports/server.h"

namespace waybill::clickhouse {

/// Connects only once it is used. `pool` and `cancellation` must outlive the sink.
std::unique_ptr<StagedSink> makeSink(ClientPool& pool, std::shared_ptr<KnownServer> known,
                                     SinkOptions options, const Cancellation& cancellation);

}  // namespace waybill::clickhouse
