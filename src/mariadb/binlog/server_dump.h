#pragma once

#include "core/cancellation.h"
#include "core/endpoint.h"
#include "mariadb/binlog/event_reader.h"

namespace waybill::mariadb::binlog {

/// Each dump has a connection of its own, and is never silent for much longer than a tenth of a second.
/// The arguments must outlive the function and its dumps.
OpenDump dumpsOf(const Endpoint& endpoint, const Cancellation& cancellation);

}  // namespace waybill::mariadb::binlog
