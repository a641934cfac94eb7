#include "mariadb/binlog/column_decoder.h"

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <utility>

#include "core/unicode.h"
#include "mariadb/binlog/stored_values.h"

namespace waybill::mariadb::binlog {
namespace {

constexpr size_t kMostAddressCharacters = 45;
constexpr int kFirstYear = 1900;

using Address = std::array<uint8_t, 16>;

/// The log leaves off the zero bytes at the end of a value of fixed size.
Address paddedAt(const char* at) {
  Address bytes{};
  std::memcpy(bytes.data(), at + 1, std::min<size_t>(static_cast<uint8_t>(*at), bytes.size()));
  return bytes;
}

char* writeInet4(char* out, const uint8_t* bytes) {
  for (int i = 0; i < 4; ++i) {
    if (i > 0) *out++ = '.';
    out = std::to_chars(out, out + 3, bytes[i]).ptr;
  }
  return out;
}

/// Unlike inet_ntop, the server also shortens a single group of zeros.
char* writeInet6(char* out, const Address& bytes) {
  const auto group = [&](int index) { return bytes[2 * index] << 8 | bytes[2 * index + 1]; };
  int gapStart = -1;
  int gapSize = 0;
  for (int i = 0, run = 0; i < 8; ++i) {
    run = group(i) == 0 ? run + 1 : 0;
    if (run <= gapSize) continue;
    gapSize = run;
    gapStart = i + 1 - run;
  }
  const bool endsInInet4 = gapStart == 0 && (gapSize == 6 || (gapSize == 5 && group(5) == 0xFFFF));
  for (int i = 0; i < 8; ++i) {
    if (i == gapStart) {
      out = std::fill_n(out, i == 0 ? 2 : 1, ':');
      i += gapSize - 1;
    } else if (i == 6 && endsInInet4) {
      return writeInet4(out, &bytes[12]);
    } else {
      out = std::to_chars(out, out + 4, group(i), 16).ptr;
      if (i < 7) *out++ = ':';
    }
  }
  return out;
}

char* writeDecimal(char* out, const DecimalFormat& format, int scale, const char* at) {
  std::array<char, 80> digits{};
  char* end = digits.data();
  format.forEachGroup(at, [&](uint32_t group, int count, int64_t) {
    for (int i = count; i-- > 0; group /= 10) end[i] = static_cast<char>('0' + group % 10);
    end += count;
  });
  char* const point = end - scale;
  char* const first = std::find_if(digits.data(), end, [](char digit) { return digit != '0'; });
  if (DecimalFormat::isNegative(at) && first != end) *out++ = '-';
  out = first < point ? std::copy(first, point, out) : std::fill_n(out, 1, '0');
  if (scale > 0) *out++ = '.';
  return std::copy(point, end, out);
}

bool isDeflated(std::string_view stored) {
  return !stored.empty() && (stored[0] & 0xF0) != 0;
}

}  // namespace

size_t inflatedSize(std::string_view stored) {
  return isDeflated(stored) ? Compressed(stored).size : 0;
}

ColumnDecoder::ColumnDecoder(const CatalogColumn& column, StoredColumn stored, const Charset* charset)
    : type_(column.dataType.value()),
      storage_(column.values.value().storage()),
      stored_(stored),
      charset_(charset != nullptr && !charset->isUtf8() && type_.labels.empty() ? charset : nullptr) {
  if (type_.family == Family::Inet4 || type_.family == Family::Inet6)
    mostWrittenBytes_ = kMostAddressCharacters;
  if (type_.family == Family::Binary) mostWrittenBytes_ = type_.length;
  if (column.values->kind == Kind::LongDecimal) mostWrittenBytes_ = type_.length + std::size("-0.");
  for (const std::string& label : type_.labels) {
    mostWrittenBytes_ = type_.family == Family::Set ? mostWrittenBytes_ + label.size() + 1
                                                    : std::max(mostWrittenBytes_, label.size());
  }
}

template <class Value, class Read>
Column ColumnDecoder::readEach(const Cells& cells, Read read) {
  const auto [images, offsets, stride, rows] = cells;
  auto* const values = values_.reserve<Value>(rows);
  char* const nulls = nulls_.reserve(rows);
  bool anyNull = false;
  for (size_t row = 0; row < rows; ++row) {
    const uint32_t offset = offsets[row * stride];
    const bool isNull = offset == Cells::kNull;
    nulls[row] = static_cast<char>(isNull);
    anyNull |= isNull;
    values[row] = isNull ? Value{} : Value(read(images + offset));
  }
  return {values_.data(), anyNull ? nulls : nullptr};
}

template <class Read>
Column ColumnDecoder::readNumbers(const Cells& cells, Read read) {
  return storage_ == Storage::Int64 ? readEach<int64_t>(cells, read) : readEach<Int128>(cells, read);
}

/// `write` is given where to write and the stored value, and returns the end of what it wrote.
template <class Write>
Column ColumnDecoder::writeEach(const Cells& cells, Write write) {
  char* out = text_.reserve(cells.rows * mostWrittenBytes_);
  return readEach<std::string_view>(cells, [&](const char* at) {
    char* const start = std::exchange(out, write(out, at));
    return std::string_view(start, out - start);
  });
}

Column ColumnDecoder::readClocks(const Cells& cells) {
  const Clock clock(type_.scale.value_or(0), stored_.size);
  const auto readWith = [&]<auto Current, auto Old>() {
    return stored_.oldTemporal
               ? readEach<int64_t>(cells, [clock](const char* at) { return (clock.*Old)(at); })
               : readEach<int64_t>(cells, [clock](const char* at) { return (clock.*Current)(at); });
  };
  if (type_.family == Family::Time) return readWith.operator()<&Clock::time, &Clock::oldTime>();
  if (type_.family == Family::DateTime) return readWith.operator()<&Clock::dateTime, &Clock::oldDateTime>();
  return readWith.operator()<&Clock::timestamp, &Clock::oldTimestamp>();
}

Column ColumnDecoder::readDecimals(const Cells& cells) {
  const int scale = type_.scale.value_or(0);
  const DecimalFormat format(static_cast<int>(type_.length), scale);
  if (storage_ == Storage::Int64)
    return readEach<int64_t>(cells, [&](const char* at) { return format.unscaled<int64_t>(at); });
  if (storage_ == Storage::Int128)
    return readEach<Int128>(cells, [&](const char* at) { return format.unscaled<Int128>(at); });
  return writeEach(cells, [&](char* out, const char* at) { return writeDecimal(out, format, scale, at); });
}

Column ColumnDecoder::readLabels(const Cells& cells) {
  const std::vector<std::string>& labels = type_.labels;
  const auto append = [&](char* out, uint64_t index) {
    if (index >= labels.size()) refuseLog("a member of an ENUM or SET that was added without being logged");
    return std::ranges::copy(labels[index], out).out;
  };
  if (type_.family == Family::Enum) {
    return writeEach(cells, [&](char* out, const char* at) {
      const uint64_t number = littleEndian(at, stored_.size);
      return number == 0 ? out : append(out, number - 1);
    });
  }
  return writeEach(cells, [&](char* const start, const char* at) {
    char* out = start;
    for (uint64_t bits = littleEndian(at, stored_.size); bits != 0; bits &= bits - 1) {
      if (out != start) *out++ = ',';
      out = append(out, std::countr_zero(bits));
    }
    return out;
  });
}

Column ColumnDecoder::readPadded(const Cells& cells) {
  switch (type_.family) {
    case Family::Uuid:
      return readEach<UInt128>(cells, [](const char* at) {
        const auto halves = std::bit_cast<std::array<uint64_t, 2>>(paddedAt(at));
        return UInt128{__builtin_bswap64(halves[0])} << 64 | __builtin_bswap64(halves[1]);
      });
    case Family::Inet4:
      return writeEach(cells, [](char* out, const char* at) { return writeInet4(out, paddedAt(at).data()); });
    case Family::Inet6:
      return writeEach(cells, [](char* out, const char* at) { return writeInet6(out, paddedAt(at)); });
    default:
      return writeEach(cells, [length = type_.length](char* out, const char* at) {
        const uint32_t size = std::min<uint32_t>(static_cast<uint8_t>(*at), length);
        return std::fill_n(std::copy_n(at + 1, size, out), length - size, '\0');
      });
  }
}

Column ColumnDecoder::readStrings(const Cells& cells) {
  const Column column = readEach<std::string_view>(cells, [size = stored_.size](const char* at) {
    return std::string_view(at + size, littleEndian(at, size));
  });
  const std::span values(values_.reserve<std::string_view>(cells.rows), cells.rows);
  if (stored_.compressed) inflate(values);
  if (charset_ != nullptr) convert(values);
  return column;
}

void ColumnDecoder::inflate(std::span<std::string_view> values) {
  size_t total = 0;
  for (const std::string_view value : values) total += inflatedSize(value);
  char* out = inflated_.reserve(total);
  for (std::string_view& value : values) {
    if (isDeflated(value)) {
      const Compressed compressed(value);
      compressed.inflateTo(out);
      value = {std::exchange(out, out + compressed.size), compressed.size};
    } else if (!value.empty()) {
      value.remove_prefix(1);
    }
  }
}

void ColumnDecoder::convert(std::span<std::string_view> values) {
  size_t total = 0;
  for (const std::string_view value : values) total += value.size();
  char* out = text_.reserve(total * Charset::kMaxDecodedPerByte);
  for (std::string_view& value : values) {
    if (value.empty()) continue;
    const std::optional<size_t> size = charset_->decode(value, out);
    if (!size) {
      throw BadValue{quoteForMessage(value) + ", which has no exact Unicode form in its character set " +
                     charset_->name()};
    }
    value = {std::exchange(out, out + *size), *size};
  }
}

Column ColumnDecoder::decode(const Cells& cells) {
  const int size = stored_.size;
  switch (type_.family) {
    case Family::Integer:
      return type_.isUnsigned
                 ? readNumbers(cells, [size](const char* at) { return littleEndian(at, size); })
                 : readNumbers(cells, [size](const char* at) { return signedLittleEndian(at, size); });
    case Family::Bit: return readNumbers(cells, [size](const char* at) { return bigEndian(at, size); });
    case Family::Year:
      return readEach<int64_t>(cells, [hasYearZero = type_.length == 4](const char* at) {
        return *at == 0 && hasYearZero ? 0 : kFirstYear + static_cast<uint8_t>(*at);
      });
    case Family::Decimal: return readDecimals(cells);
    case Family::Float:
      return readEach<double>(cells, [](const char* at) { return loadUnaligned<float>(at); });
    case Family::Double:
      return readEach<double>(cells, [](const char* at) { return loadUnaligned<double>(at); });
    case Family::Date: return readEach<int64_t>(cells, [](const char* at) { return daysAt(at); });
    case Family::DateTime:
    case Family::Timestamp:
    case Family::Time: return readClocks(cells);
    case Family::Enum:
    case Family::Set: return readLabels(cells);
    case Family::Binary:
    case Family::Uuid:
    case Family::Inet4:
    case Family::Inet6: return readPadded(cells);
    default: return readStrings(cells);
  }
}

}  // namespace waybill::mariadb::binlog
