#pragma once

#include "clickhouse/link.h"
#include "ports/staged_sink.h"

namespace waybill::clickhouse {

/// `runKey` is empty before there is a run.
Capacity readCapacity(Link& link, const std::string& runKey);

}  // namespace waybill::clickhouse
