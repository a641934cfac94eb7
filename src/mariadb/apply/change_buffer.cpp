#include "mariadb/apply/change_buffer.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "mariadb/row_encoder.h"

namespace waybill::mariadb {
namespace {

bool isImage(Operation operation) {
  return operation == Operation::Insert || operation == Operation::AfterUpdate;
}

}  // namespace

ChangeBuffer::ChangeBuffer(std::span<const LoadedColumn> columns, std::vector<size_t> origins, size_t keySize)
    : columns_(columns), origins_(std::move(origins)), keySize_(keySize) {}

Batch ChangeBuffer::arrange(const Changes& changes, std::vector<std::string>& masks) const {
  Batch batch{.rows = changes.rows.rows};
  for (const size_t origin : origins_) batch.columns.push_back(changes.rows.columns[origin]);
  if (keySize_ == 0 || std::ranges::all_of(changes.operations, isImage)) return batch;
  masks.assign(batch.columns.size() - keySize_, std::string(batch.rows, '\0'));
  for (size_t i = 0; i < masks.size(); ++i) {
    Column& column = batch.columns[keySize_ + i];
    for (size_t row = 0; row < batch.rows; ++row)
      masks[i][row] = static_cast<char>(column.isNull(row) || !isImage(changes.operations[row]));
    column.nulls = masks[i].data();
  }
  return batch;
}

void ChangeBuffer::add(const Changes& changes) {
  if (changes.rows.rows == 0) return;
  if (!encoder_) encoder_ = makeRowEncoder(columns_);
  std::vector<std::string> masks;
  const Batch batch = arrange(changes, masks);
  std::span<const size_t> sizes;
  try {
    sizes = encoder_->measure(batch);
  } catch (BadValue& bad) {
    bad.column = origins_[bad.column];
    throw;
  }
  const size_t start = textSize_;
  for (size_t row = 0; row < batch.rows; ++row) {
    lines_.push_back({textSize_, sizes[row], isImage(changes.operations[row]) ? 1 : -1});
    textSize_ += sizes[row];
  }
  encoder_->write(0, batch.rows, text_.reserve(textSize_) + start);
}

uint64_t ChangeBuffer::bytes() const {
  constexpr size_t kMostSlotsPerLine = 4;
  return textSize_ * 2 + lines_.size() * (sizeof(Line) + kMostSlotsPerLine * sizeof(void*));
}

std::string_view ChangeBuffer::keyOf(const Line& line) const {
  const std::string_view text(text_.data() + line.start, line.size);
  if (keySize_ == 0 || keySize_ == columns_.size()) return text;
  size_t end = 0;
  for (size_t left = keySize_; left != 0; end += text[end] == '\\' ? 2 : 1) left -= text[end] == '\t' ? 1 : 0;
  return text.substr(0, end);
}

/// Leaves a weight only on the last line of each key.
void ChangeBuffer::reduce() {
  std::vector<Line*> slots(std::bit_ceil(lines_.size() * 2));
  const size_t mask = slots.size() - 1;
  for (Line& line : lines_) {
    const std::string_view key = keyOf(line);
    size_t slot = std::hash<std::string_view>{}(key)&mask;
    while (slots[slot] != nullptr && keyOf(*slots[slot]) != key) slot = (slot + 1) & mask;
    Line* const earlier = std::exchange(slots[slot], &line);
    if (earlier == nullptr) continue;
    if (keySize_ == 0) line.weight += earlier->weight;
    earlier->weight = 0;
  }
}

NetChanges ChangeBuffer::take() {
  reduce();
  NetChanges net;
  size_t imageBytes = 0;
  size_t tombstoneBytes = 0;
  for (const Line& line : lines_) {
    const auto copies = static_cast<uint64_t>(std::abs(line.weight));
    (line.weight > 0 ? net.imageCount : net.tombstoneCount) += copies;
    (line.weight > 0 ? imageBytes : tombstoneBytes) += copies * line.size;
  }
  net.images.reserve(imageBytes);
  net.tombstones.reserve(tombstoneBytes);
  for (const Line& line : lines_) {
    for (int64_t copies = std::abs(line.weight); copies > 0; --copies)
      (line.weight > 0 ? net.images : net.tombstones).append(text_.data() + line.start, line.size);
  }
  *this = ChangeBuffer(columns_, std::move(origins_), keySize_);
  return net;
}

}  // namespace waybill::mariadb
