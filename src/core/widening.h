#pragma once

#include "core/column_type.h"

namespace waybill {

/// Whether every value of `narrow` is, unchanged, a value of `wide`.
bool holdsAll(const ColumnType& wide, const ColumnType& narrow);

}  // namespace waybill
