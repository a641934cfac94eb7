#pragma once

#include "cli/dbt_check.h"

namespace waybill::cli {

/// Adds `adopt`, `refresh`, `gc` and `status`.
void addRefreshCommands(DbtCommands& commands);

}  // namespace waybill::cli
