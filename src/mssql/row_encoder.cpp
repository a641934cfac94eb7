#include "mssql/row_encoder.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/branchless.h"
#include "core/text_column_codec.h"
#include "mssql/variant_text.h"
#include "mssql/wire_values.h"

namespace waybill::mssql {
namespace {

constexpr char kRowToken = '\xD1';
constexpr uint16_t kShortNull = 0xFFFF;
constexpr uint64_t kChunkedNull = ~uint64_t{0};
constexpr uint64_t kChunkedUnknownLength = ~uint64_t{1};
/// Of the MAX types.
constexpr size_t kMaxValueBytes = (size_t{1} << 31) - 2;
/// Rows are written a column at a time, in runs that stay in the first-level cache.
constexpr size_t kRunBytes = size_t{16} * 1024;
constexpr size_t kLeastRunRows = 32;
constexpr size_t kCacheLineBytes = 64;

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
      using Bits = std::conditional_t<sizeof(From) == sizeof(uint64_t), uint64_t, UInt128>;
      const auto sign = static_cast<Bits>(value >> (sizeof(From) * 8 - 1));
      const UInt128 magnitude = (static_cast<Bits>(value) ^ sign) - sign;
      *out = static_cast<char>(sign + 1);
      storeUnaligned(out + 1, static_cast<uint64_t>(magnitude));
      storeUnaligned(out + 9, static_cast<uint64_t>(magnitude >> 64));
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
                 [](char* out, uint64_t days) { storeLow<kDateBytes>(out, days + kDaysFromYear1To1970); });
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
      return use(timeBytes(type.scale), int64_t{},
                 [last = timeBytes(type.scale) - 3](char* out, uint64_t ticks) {
                   storeLow<2>(out, ticks);
                   storeLow<3>(out + last, ticks >> last * 8);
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

/// Where the next cells of some rows go: `offset` bytes after their cursors. Cells of one size only add to
/// it.
struct Places {
  std::span<char*> cursors;
  size_t offset = 0;
};

class ColumnEncoder {
 public:
  virtual ~ColumnEncoder() = default;
  /// Gives the size that every cell has at least, and adds the rest to its row's. Keeps the column for
  /// `write`.
  virtual size_t measure(const Column& column, std::span<size_t> sizes) = 0;
  /// Writes the cells from row `begin` on, and advances the places.
  virtual void write(size_t begin, Places& places) const = 0;
};

template <class From, class Store>
class FixedSizeEncoder : public ColumnEncoder {
 public:
  FixedSizeEncoder(size_t size, Store store, bool hasOffset)
      : size_(size), store_(store), hasOffset_(hasOffset) {}

  size_t measure(const Column& column, std::span<size_t> sizes) override {
    column_ = column;
    const size_t size = size_;
    const char* const nulls = column.nulls;
    if (nulls == nullptr) return 1 + size;
    for (size_t row = 0; row < sizes.size(); ++row) sizes[row] += zeroIf(nulls[row] != 0, size);
    return 1;
  }

  void write(size_t begin, Places& places) const override {
    // Copies, because the compiler must assume that a store through char* changes any member.
    const Column column = column_;
    const size_t size = size_;
    const Store store = store_;
    const auto [cursors, offset] = places;
    if (column.nulls == nullptr) {
      for (size_t i = 0; i < cursors.size(); ++i) {
        char* const out = cursors[i] + offset;
        *out = static_cast<char>(size);
        store(out + 1, column.at<From>(begin + i));
      }
    } else {
      std::array<char, kDecimalBytes> discarded{};
      for (size_t i = 0; i < cursors.size(); ++i) {
        char* const out = cursors[i] + offset;
        const bool isNull = column.nulls[begin + i] != 0;
        cursors[i] += zeroIf(isNull, size);
        *out = static_cast<char>(zeroIf(isNull, size));
        store(pick(isNull, discarded.data(), out + 1), valueOrZero<From>(column, begin + i));
      }
    }
    places.offset += column.nulls == nullptr ? 1 + size : 1;
    if (!hasOffset_ || column.zoneMinutes == nullptr) return;
    for (size_t i = 0; i < cursors.size(); ++i) {
      if (!column.isNull(begin + i))
        storeUnaligned(cursors[i] + places.offset - kOffsetBytes, column.zoneMinutes[begin + i]);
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

  size_t measure(const Column& values, std::span<size_t> sizes) override {
    const Column column = column_ = codec_ ? codec_->encode(values, sizes.size(), type_.forbidsNul) : values;
    const bool chunked = type_.maxBytes == 0;
    const size_t most = chunked ? kMaxValueBytes : type_.maxBytes;
    const size_t least = type_.fixedLength ? most : 0;
    for (size_t row = 0; row < sizes.size(); ++row) {
      const size_t size = sizeAt(column, row);
      if (zeroIf(column.isNull(row), size - least) > most - least) refuseLength(row, size, most);
      sizes[row] += size + (chunked ? chunkLengthBytes(column.isNull(row), size) : 0);
    }
    return chunked ? sizeof kChunkedNull : sizeof kShortNull;
  }

  void write(size_t begin, Places& places) const override {
    const Column column = column_;
    const bool chunked = type_.maxBytes == 0;
    const auto [cursors, offset] = places;
    std::array<char, sizeof(uint32_t)> discarded{};
    for (size_t i = 0; i < cursors.size(); ++i) {
      char* out = cursors[i] + offset;
      const bool isNull = column.isNull(begin + i);
      const size_t size = sizeAt(column, begin + i);
      if (chunked) {
        cursors[i] += size + chunkLengthBytes(isNull, size);
        storeUnaligned(out, pick(isNull, kChunkedNull, kChunkedUnknownLength));
        out += sizeof kChunkedNull;
        storeUnaligned(pick(isNull, discarded.data(), out), static_cast<uint32_t>(size));
        if (size == 0) continue;
        out += sizeof(uint32_t);
        storeUnaligned(out + size, uint32_t{0});
      } else {
        cursors[i] += size;
        storeUnaligned(out, static_cast<uint16_t>(size | zeroIf(!isNull, kShortNull)));
        out += sizeof kShortNull;
      }
      copyBytes(out, column.at<std::string_view>(begin + i).data(), size);
    }
    places.offset += chunked ? sizeof kChunkedNull : sizeof kShortNull;
  }

 private:
  /// An empty value's length is already the chunk of size 0 that ends it.
  static size_t chunkLengthBytes(bool isNull, size_t size) {
    return zeroIf(isNull, sizeof(uint32_t)) + zeroIf(size == 0, sizeof(uint32_t));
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
  std::optional<TextColumnCodec> codec_;
  Column column_;
};

class VariantEncoder : public ColumnEncoder {
 public:
  size_t measure(const Column& column, std::span<size_t> sizes) override {
    column_ = variants_.encode(column, sizes.size());
    for (size_t row = 0; row < sizes.size(); ++row) sizes[row] += column_.at<std::string_view>(row).size();
    return sizeof(uint32_t);
  }

  /// NULL has the length 0.
  void write(size_t begin, Places& places) const override {
    for (char*& cursor : places.cursors) {
      const auto value = column_.at<std::string_view>(begin++);
      storeUnaligned(cursor + places.offset, static_cast<uint32_t>(value.size()));
      cursor += value.copy(cursor + places.offset + sizeof(uint32_t), value.size());
    }
    places.offset += sizeof(uint32_t);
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
    sizes_.assign(batch.rows, 0);
    size_t ofEveryRow = sizeof kRowToken;
    for (size_t i = 0; i < columns_.size(); ++i) {
      try {
        ofEveryRow += columns_[i]->measure(batch.columns[i], sizes_);
      } catch (BadValue& bad) {
        bad.column = i;
        throw;
      }
    }
    for (size_t& size : sizes_) size += ofEveryRow;
    return sizes_;
  }

  void write(size_t begin, size_t end, char* out) override {
    cursors_.resize(end - begin);
    char** const cursors = cursors_.data();
    const size_t* const sizes = sizes_.data();
    while (begin < end) {
      size_t rows = 0;
      for (const char* const start = out;
           begin + rows < end && (rows < kLeastRunRows || out < start + kRunBytes); ++rows) {
        *out = kRowToken;
        cursors[rows] = out;
        out += sizes[begin + rows];
      }
      Places places{{cursors, rows}, sizeof kRowToken};
      // The processor cannot foresee such strides, so the next run's memory is fetched meanwhile.
      const size_t share = std::min<size_t>(out - cursors[0], 2 * kRunBytes) / columns_.size();
      const char* ahead = out;
      for (const auto& column : columns_) {
        for (size_t at = 0; at < share; at += kCacheLineBytes) __builtin_prefetch(ahead + at, 1);
        ahead += share;
        column->write(begin, places);
      }
      begin += rows;
    }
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
