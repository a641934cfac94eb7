#include "core/digest.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <bit>

#include "core/digest_cells.h"
#include "core/number_text.h"
#include "core/row_hashes.h"

namespace waybill {
namespace {

struct Cell {
  int tag = kNullCell;
  UInt128 payload = 0;
};

Cell numberCell(int64_t unscaled, int scale) {
  for (; scale > 0 && unscaled % 10 == 0; --scale) unscaled /= 10;
  return {kNumberCell + scale, static_cast<UInt128>(unscaled)};
}

/// Without a division, which would be a call into the compiler's library.
Cell numberCell(Int128 unscaled, int scale) {
  if (const auto narrow = static_cast<int64_t>(unscaled); narrow == unscaled)
    return numberCell(narrow, scale);
  UInt128 magnitude = unscaled < 0 ? -static_cast<UInt128>(unscaled) : unscaled;
  for (; scale > 0; --scale) {
    const UInt128 fifth = magnitude * kInverseOfFive<UInt128>;
    const UInt128 tenth = fifth >> 1 | fifth << 127;
    if (tenth > ~UInt128{0} / 10) break;
    magnitude = tenth;
  }
  return {kNumberCell + scale, unscaled < 0 ? -magnitude : magnitude};
}

Cell longNumberCell(std::string_view digits) {
  size_t scale = 0;
  if (const size_t point = digits.find('.'); point != std::string_view::npos) {
    scale = digits.find_last_not_of('0') - point;
    digits = digits.substr(0, scale == 0 ? point : point + 1 + scale);
  }
  const auto parsed = parseDecimal(digits, static_cast<int>(scale), Rounding::Refuse);
  return parsed ? numberCell(parsed->unscaled, static_cast<int>(scale))
                : Cell{kLongNumberCell, hashBytes(digits)};
}

/// Where one column's cells go.
struct Tile {
  char* first;
  size_t stride;
  size_t rows;

  template <class CellAt>
  void fill(const Column column, CellAt cellAt) const {
    const Tile tile = *this;
    for (size_t row = 0; row < tile.rows; ++row) {
      const Cell cell = column.isNull(row) ? Cell{} : cellAt(row);
      char* const out = tile.first + row * tile.stride;
      *out = static_cast<char>(cell.tag);
      storeUnaligned(out + 1, static_cast<uint64_t>(cell.payload));
      storeUnaligned(out + 9, static_cast<uint64_t>(cell.payload >> 64));
    }
  }
};

struct SplitTile {
  SplitCells& cells;
  size_t rows;

  template <class CellAt>
  void fill(const Column column, CellAt cellAt) const {
    const auto put = [&cells = cells, cellAt](size_t row) {
      const Cell cell = cellAt(row);
      cells.tags[row] = cell.tag;
      cells.lows[row] = static_cast<uint64_t>(cell.payload);
      cells.highs[row] = static_cast<uint64_t>(cell.payload >> 64);
    };
    // Listing the rows with values first saves a branch that NULLs would make unpredictable.
    std::array<uint8_t, SplitCells::kMostRows> present;
    size_t count = rows;
    if (column.nulls != nullptr) {
      count = 0;
      for (size_t row = 0; row < rows; ++row) {
        present[count] = static_cast<uint8_t>(row);
        count += column.isNull(row) ? 0 : 1;
      }
    }
    for (size_t i = 0; i < count; ++i) put(column.nulls != nullptr ? present[i] : i);
  }
};

template <class AnyTile>
void fillTile(const ColumnType& type, const Column column, const AnyTile& tile) {
  const int scale = type.scale;
  if (type.isString()) {
    tile.fill(column, [=](size_t row) {
      return Cell{kStringCell, hashBytes(column.at<std::string_view>(row))};
    });
  } else if (type.isFloat()) {
    // Adding zero turns negative zero into zero.
    tile.fill(column, [=](size_t row) {
      return Cell{kFloatCell, std::bit_cast<uint64_t>(column.at<double>(row) + 0.0)};
    });
  } else if (type.isTime()) {
    tile.fill(column, [=, unit = type.nanosPerTick()](size_t row) {
      const Int128 offset = column.zoneMinutes == nullptr ? 0 : column.zoneMinutes[row];
      return Cell{kTimeCell, static_cast<UInt128>(Int128{column.at<int64_t>(row)} * unit + (offset << 96))};
    });
  } else if (type.kind == Kind::TimeOfDay) {
    tile.fill(column, [=, unit = type.nanosPerTick()](size_t row) {
      return Cell{kTimeOfDayCell, static_cast<UInt128>(Int128{column.at<int64_t>(row)} * unit)};
    });
  } else if (type.kind == Kind::Uuid) {
    tile.fill(column, [=](size_t row) { return Cell{kUuidCell, column.at<UInt128>(row)}; });
  } else if (type.kind == Kind::LongDecimal) {
    tile.fill(column, [=](size_t row) { return longNumberCell(column.at<std::string_view>(row)); });
  } else if (type.storage() == Storage::Int64) {
    tile.fill(column, [=](size_t row) { return numberCell(column.at<int64_t>(row), scale); });
  } else {
    tile.fill(column, [=](size_t row) { return numberCell(column.at<Int128>(row), scale); });
  }
}

}  // namespace

UInt128 hashBytes(std::string_view bytes) {
  const XXH128_hash_t hash = XXH3_128bits(bytes.data(), bytes.size());
  return UInt128{hash.high64} << 64 | hash.low64;
}

// Flattened, because a call into xxHash costs as much as hashing a short string.

[[gnu::flatten]] void writeCells(const ColumnType& type, const Column& column, size_t rows, char* out,
                                 size_t stride) {
  fillTile(type, column, Tile{out, stride, rows});
}

[[gnu::flatten]] void splitCells(const ColumnType& type, const Column& column, size_t rows,
                                 SplitCells& cells) {
  fillTile(type, column, SplitTile{cells, rows});
}

void hashRows(std::span<const ColumnType> types, const Batch& batch, size_t begin, std::span<UInt128> hashes,
              Buffer& scratch) {
  const size_t rowBytes = types.size() * kCellBytes;
  const size_t tileRows = std::max<size_t>(kCellTileBytes / rowBytes, 16);
  for (size_t first = hashRowsInLanes(types, batch, begin, hashes, scratch); first < hashes.size();
       first += tileRows) {
    const size_t rows = std::min(tileRows, hashes.size() - first);
    char* const tile = scratch.reserve(rows * rowBytes);
    for (size_t i = 0; i < types.size(); ++i) {
      writeCells(types[i], batch.columns[i].from(begin + first, types[i].storage()), rows,
                 tile + i * kCellBytes, rowBytes);
    }
    for (size_t row = 0; row < rows; ++row)
      hashes[first + row] = hashBytes({tile + row * rowBytes, rowBytes});
  }
}

Digester::Digester(std::vector<ColumnType> types) : types_(std::move(types)) {}

Digest Digester::digest(const Batch& batch, size_t begin, size_t end) {
  std::array<UInt128, 384> room;
  UInt128 sum = 0;
  for (size_t first = begin; first < end; first += room.size()) {
    const std::span hashes(room.data(), std::min(room.size(), end - first));
    hashRows(types_, batch, first, hashes, rows_);
    for (const UInt128 hash : hashes) sum += hash;
  }
  return {end - begin, sum};
}

std::string fingerprint(std::string_view text) {
  return formatHex(hashBytes(text));
}

}  // namespace waybill
