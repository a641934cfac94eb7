#pragma once

// What digest.cpp and digest_kernel.cpp share. Only for them.

#include <span>

#include "core/digest.h"

namespace waybill {

/// The first byte of a cell's canonical form. Sixteen bytes of payload follow.
enum CellTag : uint8_t {
  kNullCell = 0,
  kFloatCell = 1,
  kTimeCell = 2,
  kUuidCell = 3,
  kStringCell = 4,
  kLongNumberCell = 5,
  kTimeOfDayCell = 6,
  kNumberCell = 16
};

/// Canonical rows are built a column at a time in a tile that stays in the first-level cache.
inline constexpr size_t kCellTileBytes = size_t{24} * 1024;

/// Multiplying by it divides a multiple of five.
template <class Unsigned>
inline constexpr Unsigned kInverseOfFive = ~Unsigned{0} / 5 * 4 + 1;

/// The canonical forms of some of a column's values, taken apart.
struct SplitCells {
  static constexpr size_t kMostRows = 128;
  alignas(64) uint64_t tags[kMostRows];
  alignas(64) uint64_t lows[kMostRows];
  alignas(64) uint64_t highs[kMostRows];
};

/// Leaves the cells of NULLs as they are.
void splitCells(const ColumnType& type, const Column& column, size_t rows, SplitCells& cells);

/// As `hashRows`, with one row in each lane of a vector. Gives the number of rows that it has done, from
/// `begin` on: all that fill vectors, or none if the processor has no vectors that pay.
size_t hashRowsInLanes(std::span<const ColumnType> types, const Batch& batch, size_t begin,
                       std::span<UInt128> hashes, Buffer& scratch);

}  // namespace waybill
