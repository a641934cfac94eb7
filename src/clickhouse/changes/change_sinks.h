#pragma once

#include "clickhouse/link.h"
#include "ports/change_sink.h"

namespace waybill::clickhouse {

// These connect only once they are used. `pool` and `cancellation` must outlive them.

std::unique_ptr<ChangeSink> makeMirrorSink(ClientPool& pool, ChangeSinkOptions options,
                                           const Cancellation& cancellation);
std::unique_ptr<ChangeSink> makeLogSink(ClientPool& pool, ChangeSinkOptions options,
                                        const Cancellation& cancellation);

/// The last that each mirror and log of `database` announced. Its sink tells whether that holds.
std::vector<std::string> listCheckpoints(ClientPool& pool, const std::string& database,
                                         const Cancellation& cancellation);

}  // namespace waybill::clickhouse
