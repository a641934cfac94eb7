#include "mssql/row_encoder.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/buffer.h"
#include "core/text_codec.h"
#include "mssql/variant_text.h"
#include "mssql/wire_values.h"

namespace waybill::mssql {
namespace {

constexpr char kRowToken = '\xD1';
constexpr uint16_t kShortNull = 0xFFFF;
constexpr uint64_t kChunkedNull = ~uint64_t{0};
constexpr uint64_t kChunkedUnknownLength = ~uint64_t{1};
/// Keeps a value's UTF-16 form within the 2 GiB of the MAX types.
constexpr size_t kMaxValueBytes = (size_t{1} << 30) - 1;

template <size_t kBytes>
void storeLow(char* out, uint64_t value) {
  std::memcpy(out, &value, kBytes);
}

/// Calls `use(size, From{}, store)`, where `store(out, value)` writes one value of the non-string `type`.
template <class Use>
auto withStore(const SqlType& type, Use use) {
  const auto integer = [&]<class Wire>(Wire) {
    return use(sizeof(Wire), int64_t{},
               [](char* out, int64_t value) { storeUnaligned(out, static_cast<Wire>(value)); });
  };
  const auto decimal = [&]<class From>(From) {
    return use(kDecimalBytes, From{}, [](char* out, From value) {
      const auto bits = static_cast<UInt128>(value);
      *out = value < 0 ? 0 : 1;
      storeUnaligned(out + 1, value < 0 ? -bits : bits);
    });
  };
  const auto dateTime2 = [&]<int kScale>(std::integral_constant<int, kScale>) {
    constexpr size_t kTimeBytes = timeBytes(kScale);
    const bool hasOffset = type.base == Base::DateTimeOffset;
    return use(kTimeBytes + kDateBytes + (hasOffset ? kOffsetBytes : 0), int64_t{},
               [=](char* out, int64_t ticks) {
                 constexpr uint64_t kPerDay = kSecondsPerDay * powerOfTen(kScale);
                 const uint64_t sinceYear1 = ticks + kDaysFromYear1To1970 * kPerDay;
                 storeLow<kTimeBytes>(out, sinceYear1 % kPerDay);
                 storeLow<kDateBytes>(out + kTimeBytes, sinceYear1 / kPerDay);
                 if (hasOffset) storeLow<kOffsetBytes>(out + kTimeBytes + kDateBytes, 0);
               });
  };

  switch (type.base) {
    case Base::Bit:
    case Base::TinyInt: return integer(uint8_t{});
    case Base::SmallInt: return integer(int16_t{});
    case Base::Int:
    case Base::SmallMoney: return integer(int32_t{});
    case Base::BigInt: return integer(int64_t{});
    case Base::Money:
      return use(8, int64_t{}, [](char* out, int64_t value) { storeUnaligned(out, swapHalves(value)); });
    case Base::Decimal:
    case Base::Numeric:
      return type.values(Dialect::SqlServer).storage() == Storage::Int64 ? decimal(int64_t{})
                                                                         : decimal(Int128{});
    case Base::Real:
      return use(4, double{},
                 [](char* out, double value) { storeUnaligned(out, static_cast<float>(value)); });
    case Base::Float: return use(8, double{}, [](char* out, double value) { storeUnaligned(out, value); });
    case Base::Date:
      return use(kDateBytes, int64_t{},
                 [](char* out, int64_t days) { storeLow<kDateBytes>(out, days + kDaysFromYear1To1970); });
    case Base::SmallDateTime:
      return use(4, int64_t{}, [](char* out, int64_t seconds) {
        const int64_t since1900 = seconds + kDaysFrom1900To1970 * kSecondsPerDay;
        storeLow<2>(out, since1900 / kSecondsPerDay);
        storeLow<2>(out + 2, since1900 % kSecondsPerDay / 60);
      });
    case Base::DateTime:
      return use(8, int64_t{}, [](char* out, int64_t millis) {
        const int64_t days = floorDivide(millis, kSecondsPerDay * 1000);
        storeLow<4>(out, days + kDaysFrom1900To1970);
        storeLow<4>(out + 4, ((millis - days * kSecondsPerDay * 1000) * 3 + 5) / 10);
      });
    case Base::Time:
      return use(timeBytes(type.scale), int64_t{}, [size = timeBytes(type.scale)](char* out, int64_t ticks) {
        std::memcpy(out, &ticks, size);
      });
    case Base::UniqueIdentifier:
      return use(16, UInt128{}, [](char* out, UInt128 uuid) {
        storeUnaligned(out, uuidToGuidHead(static_cast<uint64_t>(uuid >> 64)));
        storeUnaligned(out + 8, __builtin_bswap64(static_cast<uint64_t>(uuid)));
      });
    default: break;
  }
  // A constant scale turns the two divisions into multiplications.
  switch (type.scale) {
    case 0: return dateTime2(std::integral_constant<int, 0>{});
    case 1: return dateTime2(std::integral_constant<int, 1>{});
    case 2: return dateTime2(std::integral_constant<int, 2>{});
    case 3: return dateTime2(std::integral_constant<int, 3>{});
    case 4: return dateTime2(std::integral_constant<int, 4>{});
    case 5: return dateTime2(std::integral_constant<int, 5>{});
    case 6: return dateTime2(std::integral_constant<int, 6>{});
    default: return dateTime2(std::integral_constant<int, 7>{});
  }
}

class ColumnEncoder {
 public:
  virtual ~ColumnEncoder() = default;
  /// Adds each cell's size to its row's, and keeps the column for `write`.
  virtual void measure(const Column& column, std::span<size_t> sizes) = 0;
  /// Writes the cells from row `begin` on, each at its row's cursor, which it advances.
  virtual void write(size_t begin, std::span<char*> cursors) const = 0;
};

template <class From, class Store>
class FixedSizeEncoder : public ColumnEncoder {
 public:
  FixedSizeEncoder(size_t size, Store store, bool hasOffset)
      : size_(size), store_(store), hasOffset_(hasOffset) {}

  void measure(const Column& column, std::span<size_t> sizes) override {
    column_ = column;
    const size_t size = size_;
    for (size_t row = 0; row < sizes.size(); ++row) sizes[row] += column.isNull(row) ? 1 : 1 + size;
  }

  void write(size_t begin, std::span<char*> cursors) const override {
    // Copies, because the compiler must assume that a store through char* changes any member.
    const Column column = column_;
    const size_t size = size_;
    const Store store = store_;
    for (size_t i = 0; i < cursors.size(); ++i) {
      char* const out = cursors[i];
      const bool isNull = column.isNull(begin + i);
      *out = isNull ? '\0' : static_cast<char>(size);
      if (!isNull) store(out + 1, column.at<From>(begin + i));
      cursors[i] = out + (isNull ? 1 : 1 + size);
    }
    if (!hasOffset_ || column.zoneMinutes == nullptr) return;
    for (size_t i = 0; i < cursors.size(); ++i) {
      if (!column.isNull(begin + i)) storeUnaligned(cursors[i] - kOffsetBytes, column.zoneMinutes[begin + i]);
    }
  }

 private:
  size_t size_;
  Store store_;
  bool hasOffset_;
  Column column_;
};

class StringEncoder : public ColumnEncoder {
 public:
  explicit StringEncoder(const ColumnType& type) : type_(type) {
    if (type.kind == Kind::Text) codec_.emplace(type.codePage);
  }

  void measure(const Column& column, std::span<size_t> sizes) override {
    column_ = codec_ ? transcode(column, sizes.size()) : column;
    const bool chunked = type_.maxBytes == 0;
    const size_t most = chunked ? kMaxValueBytes * 2 : type_.maxBytes;
    const size_t least = type_.fixedLength ? most : 0;
    for (size_t row = 0; row < sizes.size(); ++row) {
      if (column.isNull(row)) {
        sizes[row] += chunked ? 8 : 2;
        continue;
      }
      const size_t size = column_.at<std::string_view>(row).size();
      if (size < least || size > most) refuseLength(row, size, most);
      sizes[row] += size + (!chunked ? 2 : size == 0 ? 12 : 16);
    }
  }

  void write(size_t begin, std::span<char*> cursors) const override {
    const Column column = column_;
    const bool chunked = type_.maxBytes == 0;
    for (size_t i = 0; i < cursors.size(); ++i) {
      char* out = cursors[i];
      const auto put = [&out](auto value) {
        storeUnaligned(out, value);
        out += sizeof value;
      };
      if (column.isNull(begin + i)) {
        chunked ? put(kChunkedNull) : put(kShortNull);
      } else {
        const auto value = column.at<std::string_view>(begin + i);
        if (chunked) put(kChunkedUnknownLength);
        chunked ? put(static_cast<uint32_t>(value.size())) : put(static_cast<uint16_t>(value.size()));
        out += value.copy(out, value.size());
        // An empty value's length is already the chunk of size 0 that ends it.
        if (chunked && !value.empty()) put(uint32_t{0});
      }
      cursors[i] = out;
    }
  }

 private:
  Column transcode(const Column column, size_t rows) {
    size_t total = 0;
    for (size_t row = 0; row < rows; ++row)
      total += column.isNull(row) ? 0 : column.at<std::string_view>(row).size();
    char* out = bytes_.reserve(total * TextCodec::kMaxEncodedPerByte);
    auto* const views = views_.reserve<std::string_view>(rows);
    const bool forbidsNul = type_.forbidsNul;
    size_t row = 0;
    try {
      for (; row < rows; ++row) {
        if (column.isNull(row)) continue;
        const auto text = column.at<std::string_view>(row);
        if (text.size() > kMaxValueBytes) refuseLength(row, text.size(), kMaxValueBytes);
        if (forbidsNul && text.find('\0') != std::string_view::npos) {
          throw BadValue{
              "has a NUL character, which this server cannot store in text; use a varbinary `type`"};
        }
        const size_t size = codec_->encode(text, out);
        views[row] = {out, size};
        out += size + size % 2;
      }
    } catch (BadValue& bad) {
      bad.row = row;
      throw;
    }
    return {views_.data(), column.nulls};
  }

  [[noreturn]] void refuseLength(size_t row, size_t size, size_t limit) const {
    const size_t unit = type_.codePage == ColumnType::kUtf16 ? 2 : 1;
    throw BadValue{
        fmt::format("takes {} {}, and the column holds {} {}; {}", size / unit,
                    unit == 2 ? "UTF-16 characters" : "bytes", size > limit ? "at most" : "exactly",
                    limit / unit,
                    size > limit ? "use a wider type" : "to fill it up, set `pad: true` for the column"),
        row};
  }

  ColumnType type_;
  std::optional<TextCodec> codec_;
  Buffer bytes_;
  Buffer views_;
  Column column_;
};

class VariantEncoder : public ColumnEncoder {
 public:
  void measure(const Column& column, std::span<size_t> sizes) override {
    column_ = variants_.encode(column, sizes.size());
    for (size_t row = 0; row < sizes.size(); ++row)
      sizes[row] += sizeof(uint32_t) + column_.at<std::string_view>(row).size();
  }

  /// NULL has the length 0.
  void write(size_t begin, std::span<char*> cursors) const override {
    for (char*& out : cursors) {
      const auto value = column_.at<std::string_view>(begin++);
      storeUnaligned(out, static_cast<uint32_t>(value.size()));
      out += sizeof(uint32_t) + value.copy(out + sizeof(uint32_t), value.size());
    }
  }

 private:
  VariantText variants_;
  Column column_;
};

class TdsRowEncoder : public RowEncoder {
 public:
  TdsRowEncoder(std::span<const SqlType> types, Dialect dialect) {
    for (const SqlType& type : types) {
      if (type.base == Base::Variant) {
        columns_.push_back(std::make_unique<VariantEncoder>());
        continue;
      }
      if (const ColumnType values = type.values(dialect); values.isString()) {
        columns_.push_back(std::make_unique<StringEncoder>(values));
        continue;
      }
      withStore(type, [&]<class From, class Store>(size_t size, From, Store store) {
        columns_.push_back(
            std::make_unique<FixedSizeEncoder<From, Store>>(size, store, type.base == Base::DateTimeOffset));
      });
    }
  }

  std::span<const size_t> measure(const Batch& batch) override {
    sizes_.assign(batch.rows, sizeof kRowToken);
    for (size_t i = 0; i < columns_.size(); ++i) {
      try {
        columns_[i]->measure(batch.columns[i], sizes_);
      } catch (BadValue& bad) {
        bad.column = i;
        throw;
      }
    }
    return sizes_;
  }

  void write(size_t begin, size_t end, char* out) override {
    cursors_.resize(end - begin);
    for (size_t row = begin; row < end; out += sizes_[row++]) {
      *out = kRowToken;
      cursors_[row - begin] = out + 1;
    }
    for (const auto& column : columns_) column->write(begin, cursors_);
  }

 private:
  std::vector<std::unique_ptr<ColumnEncoder>> columns_;
  std::vector<size_t> sizes_;
  std::vector<char*> cursors_;
};

}  // namespace

std::unique_ptr<RowEncoder> makeRowEncoder(std::span<const SqlType> types, Dialect dialect) {
  return std::make_unique<TdsRowEncoder>(types, dialect);
}

tds::Parameter timeParameter(const SqlType& type, int64_t ticks) {
  std::string bytes;
  withStore(type, [&]<class From, class Store>(size_t size, From, Store store) {
    bytes.resize(size);
    store(bytes.data(), static_cast<From>(ticks));
  });
  const tds::TypeId id = type.base == Base::Date             ? tds::TypeId::Date
                         : type.base == Base::DateTime2      ? tds::TypeId::DateTime2
                         : type.base == Base::DateTimeOffset ? tds::TypeId::DateTimeOffset
                                                             : tds::TypeId::DateTimeN;
  return {type.declaration(),
          {id, static_cast<uint32_t>(bytes.size()), 0, static_cast<uint8_t>(type.scale)},
          bytes};
}

}  // namespace waybill::mssql
