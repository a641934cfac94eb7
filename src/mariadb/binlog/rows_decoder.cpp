#include "mariadb/binlog/rows_decoder.h"

#include <fmt/core.h>

#include "core/error.h"

namespace waybill::mariadb::binlog {
namespace {

[[noreturn]] void refuseImage() {
  refuseLog("a row that does not match its table map");
}

Operation firstOperationOf(EventType type) {
  if (type == EventType::WriteRows || type == EventType::CompressedWriteRows) return Operation::Insert;
  if (type == EventType::DeleteRows || type == EventType::CompressedDeleteRows) return Operation::Delete;
  return Operation::BeforeUpdate;
}

}  // namespace

RowsDecoder::RowsDecoder(const Event& map, const Definition& definition, std::span<const size_t> columns,
                         const FindCharset& findCharset, size_t maxBytes, Emit emit)
    : map_(contentOfMap(map)),
      layout_(layoutOf(map, definition)),
      columns_(columns.begin(), columns.end()),
      maxBytes_(maxBytes),
      emit_(std::move(emit)),
      bytesPerImage_(layout_.size() * sizeof(uint32_t) + sizeof(Operation) + sizeof(UInt128)) {
  for (const size_t index : columns) {
    const CatalogColumn& column = definition.columns.at(index);
    const bool isText = column.values.value().kind == Kind::Text && !column.dataType->charset.empty();
    const ColumnDecoder& decoder = decoders_.emplace_back(
        column, layout_[index], isText ? &findCharset(column.dataType->charset) : nullptr);
    names_.push_back(column.name);
    bytesPerImage_ += decoder.bytesPerValue();
    if (decoder.convertsText()) growth_ = 1 + Charset::kMaxDecodedPerByte;
  }
  changes_.rows.columns.resize(columns.size());
}

void RowsDecoder::refuseMissingColumns(std::string_view present) const {
  const size_t count = layout_.size();
  unsigned missing = count % 8 == 0 ? 0 : ~present.back() & ((1U << count % 8) - 1);
  for (size_t i = 0; i < count / 8; ++i) missing |= static_cast<uint8_t>(~present[i]);
  if (missing == 0) return;
  throw Error(
      ErrorKind::Failed,
      fmt::format("the binary log has a change of {} without all its columns; set binlog_row_image to "
                  "FULL in the server and in every session, then pass --resnapshot",
                  decodeName(map_).describe()));
}

/// Notes where each value will be once the image is at `offset`. Returns the image's end.
const char* RowsDecoder::addImage(const char* at, const char* const end, uint32_t offset) {
  const size_t count = layout_.size();
  const StoredColumn* const layout = layout_.data();
  uint32_t* const offsets =
      offsets_.reserve<uint32_t>((operations_.size() + 1) * count) + operations_.size() * count;
  const size_t available = end - at;
  size_t used = (count + 7) / 8;
  if (used > available) refuseImage();
  for (size_t i = 0; i < count; ++i) {
    if ((at[i / 8] >> i % 8 & 1) != 0) {
      offsets[i] = Cells::kNull;
      continue;
    }
    const StoredColumn column = layout[i];
    offsets[i] = offset + used;
    used += column.size;
    if (!column.counted) continue;
    if (used > available) refuseImage();
    size_t size = static_cast<uint8_t>(at[used - 1]);
    for (size_t byte = 2; byte <= column.size; ++byte)
      size = size << 8 | static_cast<uint8_t>(at[used - byte]);
    if (column.compressed && size <= available - used) inflatedBytes_ += inflatedSize({at + used, size});
    used += size;
  }
  if (used > available) refuseImage();
  return at + used;
}

size_t RowsDecoder::add(const Event& rows, UInt128& version) {
  const Operation first = firstOperationOf(rows.type());
  const bool isUpdate = first == Operation::BeforeUpdate;
  Bytes body = rows.body();
  body.take(8);  // The table's id, and flags.
  if (body.packed() != layout_.size()) refuseImage();
  refuseMissingColumns(body.take((layout_.size() + 7) / 8));
  if (isUpdate) refuseMissingColumns(body.take((layout_.size() + 7) / 8));
  const std::string_view images =
      rows.type() >= EventType::CompressedWriteRows ? Compressed(body.rest()).inflateIn(event_) : body.rest();

  size_t changed = 0;
  for (const char* at = images.begin(); at != images.end(); ++changed) {
    const char* const start = at;
    const auto take = [&](Operation operation) {
      at = addImage(at, images.end(), imageBytes_ + (at - start));
      operations_.push_back(operation);
      versions_.push_back(++version);
    };
    take(first);
    if (isUpdate) take(Operation::AfterUpdate);
    const size_t size = at - start;
    std::memcpy(images_.reserve(imageBytes_ + size) + imageBytes_, start, size);
    imageBytes_ += size;
    if ((imageBytes_ + inflatedBytes_) * growth_ + operations_.size() * bytesPerImage_ >= maxBytes_) flush();
  }
  if (rows.type() >= EventType::CompressedWriteRows && images.size() > maxBytes_) event_ = {};
  return changed;
}

void RowsDecoder::flush() {
  if (operations_.empty()) return;
  const uint32_t* const offsets = offsets_.reserve<uint32_t>(0);
  changes_.rows.rows = operations_.size();
  for (size_t i = 0; i < decoders_.size(); ++i) {
    try {
      changes_.rows.columns[i] =
          decoders_[i].decode({images_.data(), offsets + columns_[i], layout_.size(), operations_.size()});
    } catch (const BadValue& bad) {
      throw Error(ErrorKind::Value,
                  fmt::format("column {} of {} holds {}; correct the value, then pass --resnapshot",
                              names_[i], decodeName(map_).describe(), bad.reason));
    }
  }
  changes_.operations = operations_;
  changes_.versions = versions_;
  emit_(changes_);
  // Or each of many tables would keep the memory of its largest row.
  if (imageBytes_ + inflatedBytes_ > 2 * maxBytes_) {
    images_ = {};
    for (ColumnDecoder& decoder : decoders_) decoder.freeText();
  }
  imageBytes_ = inflatedBytes_ = 0;
  operations_.clear();
  versions_.clear();
}

}  // namespace waybill::mariadb::binlog
