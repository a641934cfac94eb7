#pragma once

#include "mssql/tds/types.h"

namespace waybill::tds {

/// The code page of char and varchar values under this collation (MS-TDS 2.2.5.1.2).
int codePageOf(const Collation& collation);

}  // namespace waybill::tds
