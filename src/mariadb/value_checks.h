#pragma once

#include "core/batch.h"
#include "core/buffer.h"
#include "mariadb/target_column.h"

namespace waybill::mariadb {

/// Throws BadValue for the first value that is among the column's `values` by its range, and that the server
/// would still change or refuse. `scratch` is overwritten.
void checkValues(const LoadedColumn& target, const Column& column, size_t rows, Buffer& scratch);

}  // namespace waybill::mariadb
