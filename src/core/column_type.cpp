#include "core/column_type.h"

namespace waybill {

ColumnType ColumnType::decimal(int precision, int scale) {
  if (precision > kMaxInt128Digits)
    return {.kind = Kind::LongDecimal, .scale = scale, .precision = precision};
  const Int128 max = kPowersOfTen[precision] - 1;
  return {.kind = Kind::Decimal, .min = -max, .max = max, .scale = scale, .precision = precision};
}

Storage ColumnType::storage() const {
  if (isFloat()) return Storage::Double;
  if (isString() || kind == Kind::LongDecimal) return Storage::Bytes;
  if (kind == Kind::Uuid || min < INT64_MIN || max > INT64_MAX) return Storage::Int128;
  return Storage::Int64;
}

uint32_t ColumnType::mostCharacters() const {
  if (maxCharacters != 0) return maxCharacters;
  return codePage == kUtf16 ? maxBytes / 2 : maxBytes;
}

uint32_t ColumnType::mostUtf16Units() const {
  return mostCharacters() * (maxCharacters != 0 && !basicPlaneOnly ? 2 : 1);
}

}  // namespace waybill
