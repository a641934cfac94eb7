#pragma once

#include "clickhouse/layout.h"

namespace waybill::clickhouse {

/// For NotNull, Unique and AcceptedValues.
uint64_t countStagedFaults(Link& link, const Layout& layout, const std::string& runKey, const Gate& gate,
                           const StagedRows& staged);

}  // namespace waybill::clickhouse
