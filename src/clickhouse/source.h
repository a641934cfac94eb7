#pragma once

#include <memory>
#include <string>

#include "core/endpoint.h"
#include "ports/server.h"

namespace waybill::clickhouse {

/// Connects only once it is used. `cancellation` must outlive the source.
std::unique_ptr<TableSource> makeSource(const Endpoint& endpoint, SourceOptions options,
                                        const Cancellation& cancellation);

/// Logs in, and gives the server's name and version.
std::string ping(const Endpoint& endpoint, const Cancellation& cancellation);

}  // namespace waybill::clickhouse
