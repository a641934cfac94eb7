#pragma once

#include <memory>

#include "mariadb/target_server.h"
#include "ports/server.h"

namespace waybill::mariadb {

/// `server` and `cancellation` must outlive the sink.
std::unique_ptr<StagedSink> makeSink(TargetServer& server, SinkOptions options,
                                     const Cancellation& cancellation);

}  // namespace waybill::mariadb
