#pragma once

#include <span>

#include "core/buffer.h"

namespace waybill {

/// What a Digest sums up: the hash of each row's cells, from row `begin` on.
void hashRows(std::span<const ColumnType> types, const Batch& batch, size_t begin, std::span<UInt128> hashes,
              Buffer& scratch);

}  // namespace waybill
