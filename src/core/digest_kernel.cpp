#define XXH_INLINE_ALL
#include <xxhash.h>

#include <algorithm>
#include <memory>

#include "core/digest_cells.h"
#include "core/simd_targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/digest_kernel.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#if HWY_TARGET != HWY_AVX2 && HWY_TARGET != HWY_AVX3_DL

namespace waybill::HWY_NAMESPACE {

/// Two lanes of pieced-together multiplications cannot beat the processor's own.
size_t hashRowsInLanes(std::span<const ColumnType>, const Batch&, size_t, std::span<UInt128>, Buffer&) {
  return 0;
}

}  // namespace waybill::HWY_NAMESPACE

#else

#include "core/xxh3_lanes.h"

HWY_BEFORE_NAMESPACE();
namespace waybill::HWY_NAMESPACE {

struct Cells {
  Words tag;
  Words low;
  Words high;
};

HWY_INLINE Words signOf(Words value) {
  return hn::BitCast(Lanes(), hn::BroadcastSignBit(hn::BitCast(hn::RebindToSigned<Lanes>(), value)));
}

HWY_INLINE Words wordsAt(const Column& column, size_t row) {
  const hn::Repartition<uint8_t, Lanes> bytes;
  return hn::BitCast(Lanes(), hn::LoadU(bytes, reinterpret_cast<const uint8_t*>(column.values) + row * 8));
}

HWY_INLINE WideWords wideWordsAt(const Column& column, size_t row) {
  const Words first = wordsAt(column, row * 2);
  const Words second = wordsAt(column, row * 2 + kLanes);
  return {hn::ConcatEven(Lanes(), second, first), hn::ConcatOdd(Lanes(), second, first)};
}

/// Takes that many zeros off the numbers that end in them, within their scales. Multiplying by the inverse
/// of 5^n and rotating by n divides a multiple of 10^n, and makes any other number too large for a quotient.
template <int kZeros>
HWY_INLINE void dropZeros(Words& magnitude, Words& scale) {
  constexpr uint64_t kPower = powerOfTen(kZeros);
  constexpr uint64_t kInverse = [] {
    uint64_t inverse = 1;
    for (int i = 0; i < kZeros; ++i) inverse *= kInverseOfFive<uint64_t>;
    return inverse;
  }();
  const Words quotient = hn::RotateRight<kZeros>(magnitude * all(kInverse));
  const auto drops = hn::And(quotient<all(UINT64_MAX / kPower + 1), scale> all(kZeros - 1));
  magnitude = hn::IfThenElse(drops, quotient, magnitude);
  scale = hn::IfThenElse(drops, scale - all(kZeros), scale);
}

HWY_INLINE Cells decimalCells(Words value, int declaredScale) {
  const Words sign = signOf(value);
  Words magnitude = (value ^ sign) - sign;
  Words scale = hn::IfThenZeroElse(value == all(0), all(declaredScale));
  if (declaredScale >= 16) dropZeros<16>(magnitude, scale);
  if (declaredScale >= 8) dropZeros<8>(magnitude, scale);
  if (declaredScale >= 4) dropZeros<4>(magnitude, scale);
  if (declaredScale >= 2) dropZeros<2>(magnitude, scale);
  dropZeros<1>(magnitude, scale);
  return {all(kNumberCell) + scale, (magnitude ^ sign) - sign, sign};
}

HWY_INLINE bool fitsOneWord(const Column& column, size_t rows) {
  Words excess = all(0);
  for (size_t row = 0; row < rows; row += kLanes) {
    const WideWords value = wideWordsAt(column, row);
    excess |= value.high ^ signOf(value.low);
  }
  return hn::AllTrue(Lanes(), excess == all(0));
}

/// Where one column's cells go in the canonical rows, which lie word by word: the first word of every row,
/// then the second, and so on. A cell reaches into three words, and shares the first with the one before.
struct Place {
  uint64_t* words;
  size_t stride;
  size_t rows;
  size_t firstBit;

  template <class CellsAt>
  HWY_INLINE void fill(const Column column, CellsAt cellsAt) const {
    const Place place = *this;
    const Lanes d;
    const Words up = all(place.firstBit);
    const Words down = all(56 - place.firstBit);
    for (size_t row = 0; row < place.rows; row += kLanes) {
      Cells cells = cellsAt(row);
      if (column.nulls != nullptr) {
        const auto flags =
            hn::LoadU(hn::Rebind<uint8_t, Lanes>(), reinterpret_cast<const uint8_t*>(column.nulls) + row);
        const auto present = hn::PromoteTo(d, hn::PromoteTo(hn::Rebind<uint32_t, Lanes>(), flags)) == all(0);
        cells = {hn::IfThenElseZero(present, cells.tag), hn::IfThenElseZero(present, cells.low),
                 hn::IfThenElseZero(present, cells.high)};
      }
      uint64_t* const out = place.words + row;
      const Words before = place.firstBit == 0 ? all(0) : hn::Load(d, out);
      hn::Store(before | (cells.tag | hn::ShiftLeft<8>(cells.low)) << up, d, out);
      hn::Store(cells.low >> down | hn::ShiftLeft<8>(cells.high) << up, d, out + place.stride);
      hn::Store(cells.high >> down, d, out + 2 * place.stride);
    }
  }
};

HWY_FLATTEN void placeCells(const ColumnType& type, const Column column, const Place& place) {
  const int scale = type.scale;
  const bool isNarrow = type.storage() == Storage::Int64;
  if (type.isFloat()) {
    place.fill(column, [=](size_t row) {
      const hn::Rebind<double, Lanes> d;
      return Cells{all(kFloatCell), hn::BitCast(Lanes(), hn::BitCast(d, wordsAt(column, row)) + hn::Zero(d)),
                   all(0)};
    });
  } else if ((type.isTime() && column.zoneMinutes == nullptr) || type.kind == Kind::TimeOfDay) {
    const Words tag = all(type.isTime() ? kTimeCell : kTimeOfDayCell);
    const Words unit = all(type.nanosPerTick());
    place.fill(column, [&](size_t row) {
      const Words ticks = wordsAt(column, row);
      const WideWords nanos = multiplyWide(ticks, unit);
      return Cells{tag, nanos.low, nanos.high - (signOf(ticks) & unit)};
    });
  } else if (type.kind == Kind::Uuid || (type.isExactNumber() && !isNarrow && scale == 0)) {
    place.fill(column, [=, tag = type.kind == Kind::Uuid ? kUuidCell : kNumberCell](size_t row) {
      const WideWords value = wideWordsAt(column, row);
      return Cells{all(tag), value.low, value.high};
    });
  } else if (type.isExactNumber() && scale == 0) {
    place.fill(column, [=](size_t row) {
      return Cells{all(kNumberCell), wordsAt(column, row), signOf(wordsAt(column, row))};
    });
  } else if (type.isExactNumber() && (isNarrow || fitsOneWord(column, place.rows))) {
    place.fill(column, [=](size_t row) {
      return decimalCells(isNarrow ? wordsAt(column, row) : wideWordsAt(column, row).low, scale);
    });
  } else {
    SplitCells cells;
    splitCells(type, column, place.rows, cells);
    place.fill(column, [&](size_t row) {
      const Lanes d;
      return Cells{hn::Load(d, cells.tags + row), hn::Load(d, cells.lows + row),
                   hn::Load(d, cells.highs + row)};
    });
  }
}

HWY_FLATTEN void hashTile(const uint64_t* words, size_t stride, size_t rowBytes, std::span<UInt128> hashes) {
  for (size_t row = 0; row < hashes.size(); row += kLanes) {
    const WideWords hash = Xxh3Lanes(words + row, stride, rowBytes).hash();
    hn::StoreInterleaved2(hash.low, hash.high, Lanes(), reinterpret_cast<uint64_t*>(&hashes[row]));
  }
}

size_t hashRowsInLanes(std::span<const ColumnType> types, const Batch& batch, size_t begin,
                       std::span<UInt128> hashes, Buffer& scratch) {
  const size_t rowBytes = types.size() * kCellBytes;
  const size_t tileRows = std::clamp<size_t>(kCellTileBytes / rowBytes / 32 * 32, 32, SplitCells::kMostRows);
  // A vector more, so that a row's words do not compete for the same cache sets.
  const size_t stride = tileRows + kLanes;
  const size_t tileBytes = (rowBytes / 8 + 2) * stride * sizeof(uint64_t);
  size_t room = tileBytes + sizeof(Words);
  void* memory = scratch.reserve(room);
  auto* const words = static_cast<uint64_t*>(std::align(sizeof(Words), tileBytes, memory, room));

  const size_t total = hashes.size() / kLanes * kLanes;
  for (size_t first = 0; first < total; first += tileRows) {
    const size_t rows = std::min(tileRows, total - first);
    for (size_t i = 0; i < types.size(); ++i) {
      const size_t at = i * kCellBytes;
      placeCells(types[i], batch.columns[i].from(begin + first, types[i].storage()),
                 {words + at / 8 * stride, stride, rows, at % 8 * 8});
    }
    hashTile(words, stride, rowBytes, hashes.subspan(first, rows));
  }
  return total;
}

}  // namespace waybill::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif

#if HWY_ONCE
namespace waybill {

size_t hashRowsInLanes(std::span<const ColumnType> types, const Batch& batch, size_t begin,
                       std::span<UInt128> hashes, Buffer& scratch) {
  const auto kernel = WAYBILL_KERNEL(hashRowsInLanes);
  return kernel == nullptr ? 0 : kernel(types, batch, begin, hashes, scratch);
}

}  // namespace waybill
#endif
