#include "clickhouse/native_reader.h"

#include <fmt/core.h>

#include "clickhouse/http_client.h"
#include "core/error.h"
#include "core/unicode.h"

namespace waybill::clickhouse {
namespace {

constexpr size_t kMaxColumns = 65'536;
constexpr size_t kWidestValue = sizeof(Int128);
/// Enough for 8,192 rows of 60 columns. The strings of a later batch are walked twice.
constexpr size_t kMaxBatchBytes = size_t{8} << 20;

[[noreturn]] void refuseMalformed(std::string_view what) {
  throw Error(ErrorKind::Failed, fmt::format("the reply is not in the Native format: {}", what));
}

/// Loops are faster over a column that is known to have no NULL.
const char* unlessAllZero(const char* nulls, size_t rows) {
  char seen = 0;
  for (size_t row = 0; row < rows; ++row) seen |= nulls[row];
  return seen == 0 ? nullptr : nulls;
}

template <class From, class To>
const char* widen(const char* in, size_t count, Buffer& values) {
  To* const out = values.reserve<To>(count);
  for (size_t i = 0; i < count; ++i) out[i] = loadUnaligned<From>(in + i * sizeof(From));
  return values.data();
}

template <class Byte, class Short, class Int>
const char* widenInteger(const char* in, size_t width, size_t count, Buffer& values) {
  if (width == 1) return widen<Byte, int64_t>(in, count, values);
  return width == 2 ? widen<Short, int64_t>(in, count, values) : widen<Int, int64_t>(in, count, values);
}

template <class Value>
void lookUp(const char* dictionary, const Column& positions, size_t rows, Buffer& values) {
  auto* const out = values.reserve<Value>(rows);
  // Backwards, because the positions may lie in `values` themselves and are no wider than a Value.
  for (size_t row = rows; row-- > 0;) {
    storeUnaligned(reinterpret_cast<char*>(out + row),
                   Column{dictionary}.at<Value>(positions.at<size_t>(row)));
  }
}

}  // namespace

NativeReader::NativeReader(std::unique_ptr<ByteStream> stream, size_t maxBlockBytes)
    : input_(std::move(stream), maxBlockBytes), maxBatchBytes_(std::min(maxBlockBytes / 4, kMaxBatchBytes)) {}

const Batch* NativeReader::next() {
  try {
    if (rowsLeft_ > 0) {
      readLaterBatch();
      return &batch_;
    }
    do {
      if (!input_.startBlock()) return nullptr;
      readBlock();
    } while (batch_.rows == 0);
    return &batch_;
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::Interrupted) throw;
    // An error after the first block comes as text inside a reply that began as a success.
    const std::string message = findServerMessage(input_.tail(error.kind() != ErrorKind::Transient));
    if (message.empty()) throw;
    throw Error(ErrorKind::Failed, "ClickHouse gave up in the middle of the result: " + message);
  }
}

void NativeReader::readBlock() {
  const uint64_t columns = input_.takeVarint();
  if (columns == 0 || columns > kMaxColumns || (!cursors_.empty() && columns != cursors_.size())) {
    refuseMalformed("a block has the wrong number of columns");
  }
  const uint64_t rows = input_.takeVarint();
  input_.checkFits(rows, columns);
  cursors_.resize(columns);
  batch_.columns.resize(columns);
  rowsLeft_ = rows;
  startBatch();
  for (size_t i = 0; i < columns; ++i) {
    const DataType& type = readField(i);
    if (rows == 0) continue;
    Cursor& cursor = cursors_[i];
    if (type.lowCardinality) {
      readDictionary(type, rows, cursor);
    } else if (type.type.nullable) {
      cursor.nulls = input_.take(rows);
    }
    batch_.columns[i] = readRows(type, cursor);
    if (type.layout == NativeLayout::String && !type.lowCardinality) {
      input_.skipStrings(rowsLeft_);
    } else {
      input_.take(rowsLeft_, type.lowCardinality ? cursor.positionWidth : type.width);
    }
  }
}

/// The last batch leaves the input at the end of the block.
void NativeReader::readLaterBatch() {
  startBatch();
  for (size_t i = 0; i < cursors_.size(); ++i) {
    input_.moveTo(cursors_[i].position);
    batch_.columns[i] = readRows(fields_[i].type, cursors_[i]);
  }
}

void NativeReader::startBatch() {
  const size_t rowBytes = cursors_.size() * (kWidestValue + 1);
  batch_.rows = std::min<uint64_t>(rowsLeft_, std::max<size_t>(maxBatchBytes_ / rowBytes, 1));
  rowsLeft_ -= batch_.rows;
}

const DataType& NativeReader::readField(size_t index) {
  input_.takeString();
  const std::string_view typeName = input_.takeString();
  if (index == fields_.size()) {
    const std::optional<DataType> type = parseDataType(typeName);
    if (!type || !type->readThrough.empty()) refuseMalformed("unexpected type " + quoteForMessage(typeName));
    fields_.push_back({std::string(typeName), *type});
  }
  if (fields_[index].typeName != typeName) refuseMalformed("a column changed its type");
  return fields_[index].type;
}

void NativeReader::readDictionary(const DataType& type, uint64_t blockRows, Cursor& cursor) {
  constexpr uint64_t kWidthBits = 0x3;
  constexpr uint64_t kDictionaryInBlock = 0x600;
  const auto takeNumber = [&] { return loadUnaligned<uint64_t>(input_.take(8)); };
  const uint64_t version = takeNumber();
  const uint64_t flags = takeNumber();
  if (version != 1 || (flags & ~kWidthBits) != kDictionaryInBlock)
    refuseMalformed("unknown dictionary layout");
  cursor.positionWidth = size_t{1} << (flags & kWidthBits);

  // Any row may need any entry, so all are decoded at once, in room that is kept for later blocks.
  cursor.entries = takeNumber();
  if (cursor.entries > cursor.mostEntries) {
    input_.setAside(cursor.entries - cursor.mostEntries, kWidestValue);
    cursor.mostEntries = cursor.entries;
  }
  cursor.dictionary = readValues(type, cursor.entries, cursor.dictionaryRoom);
  if (takeNumber() != blockRows) refuseMalformed("a dictionary column has the wrong number of rows");
}

Column NativeReader::readRows(const DataType& type, Cursor& cursor) {
  Column column = type.lowCardinality ? lookUpRows(type, cursor)
                                      : Column{readValues(type, batch_.rows, cursor.valueRoom)};
  cursor.position = input_.position();
  if (cursor.nulls != nullptr) {
    column.nulls = unlessAllZero(cursor.nulls, batch_.rows);
    cursor.nulls += batch_.rows;
  }
  return column;
}

Column NativeReader::lookUpRows(const DataType& type, Cursor& cursor) {
  const size_t rows = batch_.rows;
  const size_t width = cursor.positionWidth;
  const uint64_t entries = cursor.entries;
  Buffer& values = cursor.valueRoom;
  const char* const packed = input_.take(rows, width);
  values.reserve(rows * kWidestValue);
  const Column positions{width == 8 ? packed
                                    : widenInteger<uint8_t, uint16_t, uint32_t>(packed, width, rows, values)};
  char* const nulls = cursor.nullRoom.reserve(rows);
  for (size_t row = 0; row < rows; ++row) {
    if (positions.at<uint64_t>(row) >= entries) refuseMalformed("a position lies outside its dictionary");
    nulls[row] = positions.at<uint64_t>(row) == 0 ? 1 : 0;
  }
  if (widthOf(type.type.storage()) == sizeof(uint64_t)) {
    lookUp<uint64_t>(cursor.dictionary, positions, rows, values);
  } else {
    lookUp<UInt128>(cursor.dictionary, positions, rows, values);
  }
  return {values.data(), type.type.nullable ? unlessAllZero(nulls, rows) : nullptr};
}

const char* NativeReader::readValues(const DataType& type, size_t count, Buffer& values) {
  if (type.layout == NativeLayout::String) {
    input_.takeStrings(values.reserve<std::string_view>(count), count);
    return values.data();
  }
  const size_t width = type.width;
  const char* const in = input_.take(count, width);
  switch (type.layout) {
    case NativeLayout::Signed:
      return width >= 8 ? in : widenInteger<int8_t, int16_t, int32_t>(in, width, count, values);
    case NativeLayout::Unsigned:
      if (width == 8) return widen<uint64_t, Int128>(in, count, values);
      return widenInteger<uint8_t, uint16_t, uint32_t>(in, width, count, values);
    case NativeLayout::Float: return width == 8 ? in : widen<float, double>(in, count, values);
    case NativeLayout::Uuid: {
      auto* const out = values.reserve<UInt128>(count);
      for (size_t i = 0; i < count; ++i) {
        out[i] =
            UInt128{loadUnaligned<uint64_t>(in + i * 16)} << 64 | loadUnaligned<uint64_t>(in + i * 16 + 8);
      }
      return values.data();
    }
    default: {
      auto* const out = values.reserve<std::string_view>(count);
      for (size_t i = 0; i < count; ++i) out[i] = {in + i * width, width};
      return values.data();
    }
  }
}

}  // namespace waybill::clickhouse
