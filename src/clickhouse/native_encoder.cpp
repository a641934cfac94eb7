#include "clickhouse/native_encoder.h"

#include <fmt/core.h>

#include <array>
#include <bit>

#include "clickhouse/value_parsers.h"
#include "core/branchless.h"
#include "core/buffer.h"

namespace waybill::clickhouse {
namespace {

using TileNumber = uint64_t;

size_t varintSize(uint64_t value) {
  return (std::bit_width(value | 1) + 6) / 7;
}

char* writeVarint(char* out, uint64_t value) {
  for (; value >= 0x80; value >>= 7) *out++ = static_cast<char>(value | 0x80);
  *out++ = static_cast<char>(value);
  return out;
}

std::string varint(uint64_t value) {
  std::array<char, 10> bytes{};
  return {bytes.data(), writeVarint(bytes.data(), value)};
}

/// Writes the values of `rows` rows, with zeros for NULL, and gives their end.
using Writer = char* (*)(Column column, size_t rows, size_t width, char* out);

template <class From, class To>
char* writeNumbers(const Column column, size_t rows, size_t /*width*/, char* out) {
  if (column.nulls == nullptr) {
    for (size_t row = 0; row < rows; ++row)
      storeUnaligned(out + row * sizeof(To), static_cast<To>(column.at<From>(row)));
  } else {
    for (size_t row = 0; row < rows; ++row)
      storeUnaligned(out + row * sizeof(To), static_cast<To>(valueOrZero<From>(column, row)));
  }
  return out + rows * sizeof(To);
}

char* writeUuids(const Column column, size_t rows, size_t /*width*/, char* out) {
  for (size_t row = 0; row < rows; ++row, out += sizeof(UInt128)) {
    const auto uuid = valueOrZero<UInt128>(column, row);
    storeUnaligned(out, uuid << 64 | uuid >> 64);
  }
  return out;
}

char* writeStrings(const Column column, size_t rows, size_t /*width*/, char* out) {
  for (size_t row = 0; row < rows; ++row) {
    const std::string_view text = bytesAt(column, row);
    out = writeVarint(out, text.size());
    // Every later row takes a byte at least, and so overwrites what a copy of a fixed size writes too much.
    if (text.size() <= kStringPadding && rows - row > kStringPadding) {
      std::memcpy(out, text.data(), kStringPadding);
    } else {
      std::memcpy(out, text.data(), text.size());
    }
    out += text.size();
  }
  return out;
}

char* writeFixedStrings(const Column column, size_t rows, size_t width, char* out) {
  for (size_t row = 0; row < rows; ++row) {
    out = column.isNull(row) ? std::fill_n(out, width, 0)
                             : std::copy_n(column.at<std::string_view>(row).data(), width, out);
  }
  return out;
}

Writer writerFor(const DataType& type) {
  switch (type.layout) {
    case NativeLayout::String: return writeStrings;
    case NativeLayout::FixedString: return writeFixedStrings;
    case NativeLayout::Uuid: return writeUuids;
    case NativeLayout::Float:
      return type.width == 4 ? writeNumbers<double, float> : writeNumbers<double, double>;
    case NativeLayout::Signed:
    case NativeLayout::Unsigned: break;
  }
  if (type.type.storage() == Storage::Int128)
    return type.width == 8 ? writeNumbers<Int128, uint64_t> : writeNumbers<Int128, Int128>;
  switch (type.width) {
    case 1: return writeNumbers<int64_t, uint8_t>;
    case 2: return writeNumbers<int64_t, uint16_t>;
    case 4: return writeNumbers<int64_t, uint32_t>;
    default: return writeNumbers<int64_t, int64_t>;
  }
}

class ColumnEncoder {
 public:
  explicit ColumnEncoder(const DataType& type) : type_(type), writer_(writerFor(type)) {
    if (!type.readThrough.empty() && !type.nested) parser_ = makeValueParser(type);
  }

  size_t bytesOfEveryRow() const {
    return (type_.type.nullable ? 1 : 0) + (parser_.parse ? parser_.width : type_.width);
  }

  /// Adds what depends on the value to `sizes`.
  void measure(const Column column, std::span<size_t> sizes) {
    column_ = column;
    if (parser_.parse) {
      parse(sizes.size());
    } else if (type_.layout == NativeLayout::FixedString) {
      checkLengths(sizes.size());
    } else if (type_.layout == NativeLayout::String) {
      for (size_t row = 0; row < sizes.size(); ++row) {
        const size_t size = sizeAt(column, row);
        sizes[row] += size + (size < 0x80 ? 1 : varintSize(size));
      }
    }
  }

  char* write(size_t begin, size_t rows, char* out) const {
    const Column column = column_.from(begin, type_.type.storage());
    char* values = out + sizeof(TileNumber);
    if (type_.type.nullable) {
      std::fill_n(values, rows, 0);
      for (size_t row = 0; column.nulls != nullptr && row < rows; ++row)
        values[row] = column.nulls[row] != 0 ? 1 : 0;
      values += rows;
    }
    char* const end = parser_.parse
                          ? std::copy_n(parsed_.data() + begin * parser_.width, rows * parser_.width, values)
                          : writer_(column, rows, type_.width, values);
    storeUnaligned<TileNumber>(out, end - values);
    return end;
  }

 private:
  void parse(size_t rows) {
    char* const out = parsed_.reserve(rows * parser_.width);
    std::fill_n(out, rows * parser_.width, 0);
    size_t row = 0;
    try {
      for (; row < rows; ++row) {
        if (!column_.isNull(row)) parser_.parse(column_.at<std::string_view>(row), out + row * parser_.width);
      }
    } catch (BadValue& bad) {
      bad.row = row;
      throw;
    }
  }

  void checkLengths(size_t rows) const {
    for (size_t row = 0; row < rows; ++row) {
      const size_t size = column_.isNull(row) ? type_.width : column_.at<std::string_view>(row).size();
      if (size == type_.width) continue;
      throw BadValue{fmt::format("has {} bytes, and the column holds {}; {}", size, type_.width,
                                 size < type_.width ? "set `pad: true` to fill it with zero bytes"
                                                    : "give the column a wider type"),
                     row};
    }
  }

  DataType type_;
  Writer writer_;
  ValueParser parser_;
  Buffer parsed_;
  Column column_;
};

class NativeEncoder : public RowEncoder {
 public:
  explicit NativeEncoder(std::span<const Layout::Staged> columns) {
    for (const Layout::Staged& column : columns)
      bytesOfEveryRow_ += columns_.emplace_back(column.type).bytesOfEveryRow();
  }

  std::span<const size_t> measure(const Batch& batch) override {
    sizes_.assign(batch.rows, bytesOfEveryRow_);
    for (size_t i = 0; i < columns_.size(); ++i) {
      try {
        columns_[i].measure(batch.columns[i], sizes_);
      } catch (BadValue& bad) {
        bad.column = i;
        throw;
      }
    }
    return sizes_;
  }

  void write(size_t begin, size_t end, char* out) override {
    storeUnaligned<TileNumber>(out, end - begin);
    out += sizeof(TileNumber);
    for (const ColumnEncoder& column : columns_) out = column.write(begin, end - begin, out);
  }

  size_t framingBytes(size_t /*rows*/) const override { return (1 + columns_.size()) * sizeof(TileNumber); }

 private:
  std::vector<ColumnEncoder> columns_;
  size_t bytesOfEveryRow_ = 0;
  std::vector<size_t> sizes_;
};

std::string_view take(std::string_view& rest, size_t size) {
  const std::string_view taken = rest.substr(0, size);
  rest.remove_prefix(size);
  return taken;
}

TileNumber takeNumber(std::string_view& rest) {
  return loadUnaligned<TileNumber>(take(rest, sizeof(TileNumber)).data());
}

std::string headerOf(const Layout::Staged& column) {
  const std::string type = sentTypeOf(column);
  return varint(column.name.size()) + column.name + varint(type.size()) + type;
}

}  // namespace

std::string sentTypeOf(const Layout::Staged& column) {
  const std::string type = column.type.nested ? "String" : column.type.bareName;
  return column.type.type.nullable ? fmt::format("Nullable({})", type) : type;
}

std::unique_ptr<RowEncoder> makeNativeEncoder(std::span<const Layout::Staged> columns) {
  return std::make_unique<NativeEncoder>(columns);
}

NativeBlock::NativeBlock(std::span<const Layout::Staged> columns, std::string_view chunk) {
  std::vector<std::vector<std::string_view>> nulls(columns.size());
  std::vector<std::vector<std::string_view>> values(columns.size());
  while (!chunk.empty()) {
    const TileNumber rows = takeNumber(chunk);
    rows_ += rows;
    for (size_t i = 0; i < columns.size(); ++i) {
      const TileNumber size = takeNumber(chunk);
      if (columns[i].type.type.nullable) nulls[i].push_back(take(chunk, rows));
      values[i].push_back(take(chunk, size));
    }
  }
  headers_.reserve(columns.size() + 1);
  pieces_.emplace_back(headers_.emplace_back(varint(columns.size()) + varint(rows_)));
  for (size_t i = 0; i < columns.size(); ++i) {
    pieces_.emplace_back(headers_.emplace_back(headerOf(columns[i])));
    pieces_.insert(pieces_.end(), nulls[i].begin(), nulls[i].end());
    pieces_.insert(pieces_.end(), values[i].begin(), values[i].end());
  }
}

}  // namespace waybill::clickhouse
