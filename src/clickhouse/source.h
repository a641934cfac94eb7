#pragma once

#include <memory>
#include <string>

#include "clickhouse/link.h"
#include "ports/server.h"

namespace waybill::clickhouse {

/// Connects only once it is used. `pool` and `cancellation` must outlive the source.
std::unique_ptr<TableSource> makeSource(ClientPool& pool, SourceOptions options,
                                        const Cancellation& cancellation);

/// Logs in, and gives the server's name and version.
std::string ping(const Endpoint& endpoint, const Cancellation& cancellation);

}  // namespace waybill::clickhouse
