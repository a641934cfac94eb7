#include "compare/row_scan.h"

#include <algorithm>

#include "core/thread_group.h"

namespace waybill {
namespace {

constexpr size_t kTileBytes = size_t{32} * 1024;
constexpr size_t kLeastTileRows = 16;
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

class Scan {
 public:
  Scan(const SidePlan& plan, const std::vector<size_t>& key, const RowVisitor& visit)
      : plan_(plan),
        key_(key),
        visit_(visit),
        rowBytes_(plan.columns.size() * kCellBytes),
        tileRows_(std::max(kTileBytes / rowBytes_, kLeastTileRows)),
        tile_(tileRows_ * rowBytes_, '\0'),
        keyCells_(key.size() * kCellBytes, '\0') {}

  Digest run(TableSource& table, const Cancellation& cancellation) {
    const std::unique_ptr<BatchStream> stream = table.read(plan_.request, cancellation);
    while (const Batch* batch = stream->next()) {
      for (size_t first = 0; first < batch->rows; first += tileRows_)
        visitTile(*batch, first, std::min(tileRows_, batch->rows - first));
    }
    return digest_;
  }

 private:
  void visitTile(const Batch& batch, size_t first, size_t rows) {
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
  Digest digest_;
};

}  // namespace

Digest scanOne(const ComparePlan& plan, Side side, TableSource& table, const RowVisitor& visit,
               const Cancellation& cancellation) {
  return Scan(plan.sides.at(side), plan.key, visit).run(table, cancellation);
}

BothSides<Digest> scanBoth(const ComparePlan& plan, BothSides<TableSource*> tables,
                           const BothSides<RowVisitor>& visitors, const Cancellation& cancellation) {
  BothSides<Digest> digests;
  ThreadGroup threads(cancellation);
  for (const Side side : {kSourceSide, kTargetSide}) {
    threads.start([&, side] {
      digests.at(side) = scanOne(plan, side, *tables.at(side), visitors.at(side), threads.cancellation());
    });
  }
  threads.wait();
  threads.throwIfFailed();
  return digests;
}

}  // namespace waybill
