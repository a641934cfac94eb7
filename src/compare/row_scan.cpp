#include "compare/row_scan.h"

#include <algorithm>

#include "core/row_hashes.h"
#include "core/thread_group.h"

namespace waybill {
namespace {

constexpr size_t kTileBytes = size_t{32} * 1024;
constexpr size_t kTileRowsStep = 32;
/// Set in the tag of a value that the target's type cannot hold, which so equals none of the target's.
constexpr char kUnconvertible = '\x80';

void writeConverted(const ComparedColumn& column, const Column& values, size_t rows, char* out,
                    size_t stride) {
  try {
    writeCells(column.convertedType, column.conversion.value().apply(values, rows), rows, out, stride);
  } catch (const BadValue&) {
    if (rows == 1) {
      writeCells(column.type, values, 1, out, stride);
      *out |= kUnconvertible;
      return;
    }
    for (size_t row = 0; row < rows; ++row)
      writeConverted(column, values.from(row, column.type.storage()), 1, out + row * stride, stride);
  }
}

/// Hashes some of a tile's columns, row by row.
class TileHasher {
 public:
  void addColumn(const ComparedColumn& column) {
    types_.push_back(column.conversion ? column.convertedType : column.type);
  }

  /// All 0 without columns.
  std::span<const UInt128> hash(const Batch& tile) {
    hashes_.resize(tile.rows);
    if (!types_.empty()) hashRows(types_, tile, 0, hashes_, scratch_);
    return hashes_;
  }

 private:
  std::vector<ColumnType> types_;
  std::vector<UInt128> hashes_;
  Buffer scratch_;
};

class Scan {
 public:
  Scan(const SidePlan& plan, const std::vector<size_t>& key, const RowVisitor& visit)
      : plan_(plan),
        key_(key),
        visit_(visit),
        rowBytes_(plan.columns.size() * kCellBytes),
        tileRows_(std::max<size_t>(kTileBytes / rowBytes_ / kTileRowsStep, 1) * kTileRowsStep),
        tile_(tileRows_ * rowBytes_, '\0'),
        keyCells_(key.size() * kCellBytes, '\0') {
    for (const ComparedColumn& column : plan.columns) rowHasher_.addColumn(column);
    for (const size_t position : key) keyHasher_.addColumn(plan.columns[position]);
  }

  Digest run(TableSource& table, Detail detail, const Cancellation& cancellation) {
    const std::unique_ptr<BatchStream> stream = table.read(plan_.request, cancellation);
    while (const Batch* batch = stream->next()) {
      for (size_t first = 0; first < batch->rows; first += tileRows_) {
        const size_t rows = std::min(tileRows_, batch->rows - first);
        detail == Detail::Hashes&& convertTile(*batch, first, rows) ? visitHashes(*batch, first)
                                                                    : visitCells(*batch, first, rows);
      }
    }
    return digest_;
  }

 private:
  /// False if a value cannot be converted, which only cells can express.
  bool convertTile(const Batch& batch, size_t first, size_t rows) {
    converted_.rows = keys_.rows = rows;
    converted_.columns.clear();
    keys_.columns.clear();
    try {
      for (size_t i = 0; i < plan_.columns.size(); ++i) {
        const ComparedColumn& column = plan_.columns[i];
        const Column values = batch.columns[i].from(first, column.type.storage());
        converted_.columns.push_back(column.conversion ? column.conversion->apply(values, rows) : values);
      }
    } catch (const BadValue&) {
      return false;
    }
    for (const size_t position : key_) keys_.columns.push_back(converted_.columns[position]);
    return true;
  }

  void visitHashes(const Batch& batch, size_t first) {
    const std::span<const UInt128> hashes = rowHasher_.hash(converted_);
    const std::span<const UInt128> keyHashes = keyHasher_.hash(keys_);
    for (size_t row = 0; row < hashes.size(); ++row) {
      digest_ += {1, hashes[row]};
      visit_({{}, hashes[row], static_cast<uint64_t>(keyHashes[row]), batch, first + row});
    }
  }

  void visitCells(const Batch& batch, size_t first, size_t rows) {
    for (size_t i = 0; i < plan_.columns.size(); ++i) {
      const ComparedColumn& column = plan_.columns[i];
      const Column values = batch.columns[i].from(first, column.type.storage());
      char* const out = &tile_[i * kCellBytes];
      column.conversion ? writeConverted(column, values, rows, out, rowBytes_)
                        : writeCells(column.type, values, rows, out, rowBytes_);
    }
    for (size_t row = 0; row < rows; ++row) {
      const std::string_view cells(&tile_[row * rowBytes_], rowBytes_);
      const UInt128 hash = hashBytes(cells);
      digest_ += {1, hash};
      visit_({cells, hash, hashKey(cells), batch, first + row});
    }
  }

  uint64_t hashKey(std::string_view cells) {
    if (key_.empty()) return 0;
    for (size_t i = 0; i < key_.size(); ++i)
      std::memcpy(&keyCells_[i * kCellBytes], &cells[key_[i] * kCellBytes], kCellBytes);
    return static_cast<uint64_t>(hashBytes(keyCells_));
  }

  const SidePlan& plan_;
  const std::vector<size_t>& key_;
  const RowVisitor& visit_;
  const size_t rowBytes_;
  const size_t tileRows_;
  std::string tile_;
  std::string keyCells_;
  Batch converted_;
  Batch keys_;
  TileHasher rowHasher_;
  TileHasher keyHasher_;
  Digest digest_;
};

}  // namespace

Digest scanOne(const ComparePlan& plan, Side side, TableSource& table, Detail detail, const RowVisitor& visit,
               const Cancellation& cancellation) {
  return Scan(plan.sides.at(side), plan.key, visit).run(table, detail, cancellation);
}

BothSides<Digest> scanBoth(const ComparePlan& plan, BothSides<TableSource*> tables, Detail detail,
                           const BothSides<RowVisitor>& visitors, const Cancellation& cancellation) {
  BothSides<Digest> digests;
  ThreadGroup threads(cancellation);
  for (const Side side : {kSourceSide, kTargetSide}) {
    threads.start([&, side] {
      digests.at(side) =
          scanOne(plan, side, *tables.at(side), detail, visitors.at(side), threads.cancellation());
    });
  }
  threads.wait();
  threads.throwIfFailed();
  return digests;
}

}  // namespace waybill
