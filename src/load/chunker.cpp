#include "load/chunker.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/number_text.h"

namespace waybill {
namespace {

/// A tile is small enough for the rows being written to stay in cache from one column to the next.
constexpr size_t kTileCells = 8192;
constexpr size_t kLeastTileRows = 128;
constexpr size_t kTileStringBytes = Limits::kMiB;

/// The source's own values are hashed wherever no rule changes them, so a fault in a conversion shows too.
std::vector<ColumnType> hashedTypes(const LoadPlan& plan) {
  std::vector<ColumnType> types;
  types.reserve(plan.columns.size());
  for (const PlannedColumn& column : plan.columns) {
    types.push_back(column.conversion.changesValues ? column.target.type : *column.source.type);
  }
  return types;
}

size_t stringBytes(const Column& column, size_t begin, size_t end) {
  size_t bytes = 0;
  for (size_t row = begin; row < end; ++row) bytes += column.at<std::string_view>(row).size();
  return bytes;
}

}  // namespace

Chunker::Chunker(const LoadJob& job, const LoadPlan& plan, std::unique_ptr<RowEncoder> encoder, Outlet outlet)
    : job_(job),
      plan_(plan),
      encoder_(std::move(encoder)),
      outlet_(std::move(outlet)),
      digester_(hashedTypes(plan)) {
  for (Batch* tile : {&source_, &converted_, &hashed_}) tile->columns.resize(plan.columns.size());
  if (plan.windowColumn)
    window_ = ticksOf(*job.window, plan.columns[*plan.windowColumn].target.type, job.timeZone);
  for (const Gate& gate : plan.gates) {
    if (gate.type == GateType::Freshness) latest_[plan.positionOf(gate.columns.at(0))];
  }
}

void Chunker::add(const Batch& batch) {
  for (size_t first = 0; first < batch.rows; first += source_.rows) {
    source_.rows = converted_.rows = hashed_.rows = tileRows(batch, first);
    for (size_t i = 0; i < plan_.columns.size(); ++i) {
      source_.columns[i] = batch.columns[i].from(first, plan_.columns[i].source.type->storage());
    }
    addTile();
  }
}

size_t Chunker::tileRows(const Batch& batch, size_t first) const {
  size_t rows = std::min(batch.rows - first, std::max(kTileCells / plan_.columns.size(), kLeastTileRows));
  for (; rows > 1; rows /= 2) {
    size_t bytes = 0;
    for (size_t i = 0; i < plan_.columns.size(); ++i) {
      if (plan_.columns[i].source.type->isString())
        bytes += stringBytes(batch.columns[i], first, first + rows);
    }
    if (bytes <= kTileStringBytes) break;
  }
  return rows;
}

void Chunker::addTile() {
  std::span<const size_t> sizes;
  try {
    convertTile();
    if (window_) checkWindow();
    sizes = encoder_->measure(converted_);
  } catch (const BadValue& bad) {
    refuseValue(bad);
  }
  watchLatest();
  cut(sizes);
}

void Chunker::convertTile() {
  for (size_t i = 0; i < plan_.columns.size(); ++i) {
    const Conversion& conversion = plan_.columns[i].conversion;
    try {
      converted_.columns[i] = conversion.apply(source_.columns[i], source_.rows);
    } catch (BadValue& bad) {
      bad.column = i;
      throw;
    }
    hashed_.columns[i] = conversion.changesValues ? converted_.columns[i] : source_.columns[i];
  }
}

void Chunker::checkWindow() const {
  const size_t position = *plan_.windowColumn;
  const Column& column = converted_.columns[position];
  for (size_t row = 0; row < converted_.rows; ++row) {
    if (!column.isNull(row) && window_->contains(column.at<int64_t>(row))) continue;
    throw BadValue{
        fmt::format(
            "becomes {}, outside the window {}; use `rounding: truncate` and bounds that the column can hold",
            describeValue(plan_.columns[position].target.type, column, row), scopeOf(job_).describe()),
        row, position};
  }
}

void Chunker::watchLatest() {
  for (auto& [position, latest] : latest_) {
    const Column& column = converted_.columns[position];
    for (size_t row = 0; row < converted_.rows; ++row) {
      if (!column.isNull(row)) latest = std::max(latest.value_or(INT64_MIN), column.at<int64_t>(row));
    }
  }
}

void Chunker::cut(std::span<const size_t> sizes) {
  const Limits& limits = job_.limits;
  const size_t chunkBytes = plan_.budget.chunkBytes;
  const size_t framing = encoder_->framingBytes(sizes.size());
  const size_t largestShared =
      std::min<size_t>(limits.maxRowBytes.value_or(Limits::kLoneRowBytes), chunkBytes);
  for (size_t begin = 0; begin < sizes.size();) {
    const bool alone = sizes[begin] > largestShared;
    if (sizes[begin] > limits.maxRowBytes.value_or(SIZE_MAX)) refuseLargeRow(begin, sizes[begin]);
    if (open_ && (alone || open_->size + framing + sizes[begin] > chunkBytes)) finish();
    if (!open_) open_ = outlet_.borrow(framing + sizes[begin]);

    const size_t last =
        alone ? begin + 1 : std::min<size_t>(sizes.size(), begin + limits.maxRows - open_->digest.rows);
    const size_t room = open_->capacity - open_->size - framing;
    size_t bytes = sizes[begin];
    size_t end = begin + 1;
    size_t largest = bytes;
    for (; end < last && sizes[end] <= largestShared && bytes + sizes[end] <= room; ++end) {
      bytes += sizes[end];
      largest = std::max(largest, sizes[end]);
    }

    bytes += encoder_->framingBytes(end - begin);
    encodedBytes_ += bytes;
    if (encodedBytes_ > limits.maxTotalEncodedBytes.value_or(UINT64_MAX)) {
      throw Error(
          ErrorKind::Failed,
          fmt::format(
              "the rows take more than `max_total_encoded_bytes` ({}); raise it, or load a smaller window",
              formatBytes(*limits.maxTotalEncodedBytes)));
    }
    encoder_->write(begin, end, open_->bytes.data() + open_->size);
    open_->size += bytes;
    open_->largestRow = std::max(open_->largestRow, largest);
    open_->digest += plan_.hashes ? digester_.digest(hashed_, begin, end) : Digest{.rows = end - begin};
    if (alone || open_->digest.rows == limits.maxRows) finish();
    begin = end;
  }
}

void Chunker::finish() {
  if (!open_) return;
  open_->ordinal = chunkCount_++;
  total_ += open_->digest;
  outlet_.seal(std::move(open_));
}

void Chunker::refuseValue(const BadValue& bad) const {
  const PlannedColumn& column = plan_.columns[bad.column];
  throw Error(
      ErrorKind::Value,
      fmt::format("column {} of {} ({} -> {}): the value {} {}", column.source.name, plan_.source->name,
                  column.source.declaredType, column.target.declaredType,
                  describeValue(*column.source.type, source_.columns[bad.column], bad.row), bad.reason));
}

void Chunker::refuseLargeRow(size_t row, size_t size) const {
  const auto bytesOf = [&](size_t i) {
    return plan_.columns[i].source.type->isString() && !source_.columns[i].isNull(row)
               ? stringBytes(source_.columns[i], row, row + 1)
               : 0;
  };
  size_t largest = 0;
  for (size_t i = 1; i < plan_.columns.size(); ++i) largest = bytesOf(i) > bytesOf(largest) ? i : largest;
  refuseValue(
      {fmt::format(
           "is the largest in a row of {} bytes, above `max_row_bytes` ({}); raise or remove that limit",
           size, *job_.limits.maxRowBytes),
       row, largest});
}

}  // namespace waybill
