#pragma once

#include "mariadb/layout.h"
#include "mariadb/link.h"

namespace waybill::mariadb {

/// For NotNull, Unique and AcceptedValues.
uint64_t countStagedFaults(Link& link, const Layout& layout, const std::string& runKey, const Gate& gate,
                           const StagedRows& staged);

/// For CustomSql. Its SQL can neither write nor end the open transaction.
uint64_t countCustomFaults(Link& link, const Gate& gate);

}  // namespace waybill::mariadb
