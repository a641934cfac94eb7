#pragma once

#include "clickhouse/link.h"
#include "core/table_name.h"

namespace waybill::clickhouse {

/// On a full disk a CREATE succeeds, but stores an empty definition, so the table would vanish at the
/// server's next start. This follows the CREATE of any table or view that is to last. It drops such a one
/// and throws, unless it has been given rows since.
void checkDefinitionIsStored(Link& link, const TableName& name);

/// For one that is known to have no stored definition, and to be new.
[[noreturn]] void dropUndefined(Link& link, const TableName& name);

}  // namespace waybill::clickhouse
