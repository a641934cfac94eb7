#pragma once

#include <cstdint>

#include "core/batch.h"

namespace waybill {

/// The most characters in the text form of a value. `type` is not a string.
uint32_t textFormLength(const ColumnType& type);

/// Writes the exact text form that docs/types.md defines, and returns its end. `type` is neither a string
/// nor a LongDecimal, and the value is not NULL. Throws BadValue for a time that has no such form.
char* writeTextForm(char* out, const ColumnType& type, const Column& column, size_t row);

/// Room for any one `writeTextForm`, even of a value beyond its declared range.
inline constexpr size_t kTextFormRoom = 48;

}  // namespace waybill
