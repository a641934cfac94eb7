#include "core/digest.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <bit>

#include "core/number_text.h"

namespace waybill {
namespace {

/// The first byte of a cell's canonical form. Sixteen bytes of payload follow.
enum Tag : uint8_t {
  kNull = 0,
  kFloat = 1,
  kTime = 2,
  kUuid = 3,
  kString = 4,
  kLongNumber = 5,
  kTimeOfDay = 6,
  kNumber = 16
};

struct Cell {
  int tag = kNull;
  UInt128 payload = 0;
};

/// Canonical rows are built a column at a time in a tile that stays in the first-level cache.
constexpr size_t kTileBytes = size_t{24} * 1024;

template <class T>
Cell numberCell(T unscaled, int scale) {
  if constexpr (sizeof(T) > sizeof(int64_t)) {
    const auto narrow = static_cast<int64_t>(unscaled);
    if (narrow == unscaled) return numberCell(narrow, scale);
  }
  for (; scale > 0 && unscaled % 10 == 0; --scale) unscaled /= 10;
  return {kNumber + scale, static_cast<UInt128>(unscaled)};
}

Cell longNumberCell(std::string_view digits) {
  size_t scale = 0;
  if (const size_t point = digits.find('.'); point != std::string_view::npos) {
    scale = digits.find_last_not_of('0') - point;
    digits = digits.substr(0, scale == 0 ? point : point + 1 + scale);
  }
  const auto parsed = parseDecimal(digits, static_cast<int>(scale), Rounding::Refuse);
  return parsed ? numberCell(parsed->unscaled, static_cast<int>(scale))
                : Cell{kLongNumber, hashBytes(digits)};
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

}  // namespace

UInt128 hashBytes(std::string_view bytes) {
  const XXH128_hash_t hash = XXH3_128bits(bytes.data(), bytes.size());
  return UInt128{hash.high64} << 64 | hash.low64;
}

[[gnu::flatten]] void writeCells(const ColumnType& type, const Column& values, size_t rows, char* out,
                                 size_t stride) {
  const Column column = values;
  const Tile tile{out, stride, rows};
  const int scale = type.scale;
  if (type.isString()) {
    tile.fill(column, [=](size_t row) { return Cell{kString, hashBytes(column.at<std::string_view>(row))}; });
  } else if (type.isFloat()) {
    // Adding zero turns negative zero into zero.
    tile.fill(column, [=](size_t row) {
      return Cell{kFloat, std::bit_cast<uint64_t>(column.at<double>(row) + 0.0)};
    });
  } else if (type.isTime()) {
    tile.fill(column, [=, unit = type.nanosPerTick()](size_t row) {
      const Int128 offset = column.zoneMinutes == nullptr ? 0 : column.zoneMinutes[row];
      return Cell{kTime, static_cast<UInt128>(Int128{column.at<int64_t>(row)} * unit + (offset << 96))};
    });
  } else if (type.kind == Kind::TimeOfDay) {
    tile.fill(column, [=, unit = type.nanosPerTick()](size_t row) {
      return Cell{kTimeOfDay, static_cast<UInt128>(Int128{column.at<int64_t>(row)} * unit)};
    });
  } else if (type.kind == Kind::Uuid) {
    tile.fill(column, [=](size_t row) { return Cell{kUuid, column.at<UInt128>(row)}; });
  } else if (type.kind == Kind::LongDecimal) {
    tile.fill(column, [=](size_t row) { return longNumberCell(column.at<std::string_view>(row)); });
  } else if (type.storage() == Storage::Int64) {
    tile.fill(column, [=](size_t row) { return numberCell(column.at<int64_t>(row), scale); });
  } else {
    tile.fill(column, [=](size_t row) { return numberCell(column.at<Int128>(row), scale); });
  }
}

Digester::Digester(std::vector<ColumnType> types) : types_(std::move(types)) {}

// Flattened, because a call into xxHash costs as much as hashing a short string.
[[gnu::flatten]] Digest Digester::digest(const Batch& batch, size_t begin, size_t end) {
  const size_t rowBytes = types_.size() * kCellBytes;
  const size_t tileRows = std::max<size_t>(kTileBytes / rowBytes, 16);
  char* const tile = rows_.reserve(tileRows * rowBytes);
  Digest digest{.rows = end - begin};
  for (size_t first = begin; first < end; first += tileRows) {
    const size_t rows = std::min(tileRows, end - first);
    for (size_t i = 0; i < types_.size(); ++i) {
      writeCells(types_[i], batch.columns[i].from(first, types_[i].storage()), rows, tile + i * kCellBytes,
                 rowBytes);
    }
    for (size_t row = 0; row < rows; ++row) digest.sum += hashBytes({tile + row * rowBytes, rowBytes});
  }
  return digest;
}

std::string fingerprint(std::string_view text) {
  return formatHex(hashBytes(text));
}

}  // namespace waybill
