#pragma once

#include <memory>

#include "mariadb/target_server.h"
#include "ports/server.h"

namespace waybill::mariadb {

/// `server` and `cancellation` must outlive the sink.
std::unique_ptr<StagedSink> makeSink(TargetServer& server, SinkOptions options,
                                     const Cancellation& cancellation);

/// With its database, and in the one spelling that the server has for it.
TableName resolveTarget(Connection& connection, TableName name);

}  // namespace waybill::mariadb
