#include "mariadb/row_encoder.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <charconv>

#include "core/buffer.h"
#include "core/text_list.h"
#include "core/time_text.h"
#include "mariadb/sql.h"
#include "mariadb/value_checks.h"

namespace waybill::mariadb {
namespace {

/// Room for any value that is not a string.
constexpr size_t kScalarRoom = 48;
constexpr std::array<char, kStringPadding> kNullBytes{'\\', 'N'};
constexpr std::string_view kNull{kNullBytes.data(), 2};

bool isSpecial(char byte) {
  return byte == '\t' || byte == '\n' || byte == '\\';
}

bool hasSpecial(std::string_view bytes) {
  constexpr uint64_t kOnes = 0x0101010101010101;
  for (size_t at = 0; at < bytes.size(); at += 8) {
    auto word = loadUnaligned<uint64_t>(bytes.data() + at);
    if (const size_t left = bytes.size() - at; left < 8) word &= (uint64_t{1} << left * 8) - 1;
    const auto matches = [&](uint64_t byte) {
      const uint64_t differences = word ^ (kOnes * byte);
      return (differences - kOnes) & ~differences;
    };
    if (((matches('\t') | matches('\n') | matches('\\')) & (kOnes << 7)) != 0) return true;
  }
  return false;
}

char* writeEscaped(char* out, std::string_view bytes) {
  for (const char byte : bytes) {
    *out = '\\';
    out += isSpecial(byte) ? 1 : 0;
    *out++ = byte;
  }
  return out;
}

char* writeDigits(char* out, uint64_t number) {
  return std::to_chars(out, out + kScalarRoom, number).ptr;
}

char* writeDigits(char* out, UInt128 number) {
  constexpr int kLowDigits = 19;
  constexpr auto kLow = static_cast<uint64_t>(kPowersOfTen[kLowDigits]);
  if (number <= UINT64_MAX) return writeDigits(out, static_cast<uint64_t>(number));
  out = writeDigits(out, static_cast<uint64_t>(number / kLow));
  auto low = static_cast<uint64_t>(number % kLow);
  for (int i = kLowDigits - 1; i >= 0; --i, low /= 10) out[i] = static_cast<char>('0' + low % 10);
  return out + kLowDigits;
}

template <class Unsigned, class Signed>
char* writeDecimal(char* out, Signed unscaled, ptrdiff_t scale) {
  *out = '-';
  out += unscaled < 0 ? 1 : 0;
  char* end =
      writeDigits(out, unscaled < 0 ? -static_cast<Unsigned>(unscaled) : static_cast<Unsigned>(unscaled));
  if (scale == 0) return end;
  // The fraction moves to the right, to make room for the point and for any zeros after it.
  const ptrdiff_t digits = std::min(end - out, scale);
  char* const point = end - digits;
  std::copy_backward(point, end, point + 1 + scale);
  std::fill_n(point + 1, scale - digits, '0');
  *point = '.';
  return point + 1 + scale;
}

char* writeBits(char* out, uint64_t bits) {
  std::array<char, sizeof bits> bytes{};
  storeUnaligned(bytes.data(), __builtin_bswap64(bits));
  return writeEscaped(out, {bytes.data(), bytes.size()});
}

/// As its 16 bytes, which the server takes from a file without a character set.
char* writeUuid(char* out, UInt128 uuid) {
  return writeBits(writeBits(out, static_cast<uint64_t>(uuid >> 64)), static_cast<uint64_t>(uuid));
}

/// The values of one column as they stand in the file. Each is followed by `kStringPadding` readable bytes.
class Cells {
 public:
  const std::string_view* encode(const LoadedColumn& target, const Column& column, size_t rows) {
    checkValues(target, column, rows, bytes_);
    column_ = column;
    cells_.resize(rows);
    const int scale = target.values.scale;
    switch (target.type.family) {
      case Family::Bit:
        target.values.storage() == Storage::Int64 ? format<uint64_t>(writeBits) : format<Int128>(writeBits);
        break;
      // A single 0 would be the year 2000.
      case Family::Year:
        format<int64_t>([](char* out, uint64_t year) {
          return year == 0 ? std::fill_n(out, 4, '0') : writeDigits(out, year);
        });
        break;
      // The server reads a double and then narrows it, so a float needs the digits of that double.
      case Family::Float:
      case Family::Double:
        format<double>(
            [](char* out, double value) { return std::to_chars(out, out + kScalarRoom, value).ptr; });
        break;
      case Family::Date: format<int64_t>(writeDate); break;
      case Family::DateTime:
      case Family::Timestamp:
        format<int64_t>([=](char* out, int64_t ticks) { return writeTimestamp(out, ticks, scale); });
        break;
      case Family::Time:
        format<int64_t>([=](char* out, int64_t ticks) { return writeTimeOfDay(out, ticks, scale); });
        break;
      case Family::Uuid: format<UInt128>(writeUuid); break;
      default: encodeNumbersOrStrings(target.values);
    }
    return cells_.data();
  }

 private:
  template <class T, class Write>
  void format(Write write) {
    char* out = bytes_.reserve(cells_.size() * kScalarRoom);
    for (size_t row = 0; row < cells_.size(); ++row) {
      char* const start = out;
      if (!column_.isNull(row)) out = write(out, column_.at<T>(row));
      cells_[row] = column_.isNull(row) ? kNull : std::string_view(start, out);
    }
  }

  void encodeNumbersOrStrings(const ColumnType& type) {
    const int scale = type.scale;
    if (type.storage() == Storage::Int64) {
      format<int64_t>([=](char* out, int64_t value) { return writeDecimal<uint64_t>(out, value, scale); });
    } else if (type.storage() == Storage::Int128) {
      format<Int128>([=](char* out, Int128 value) { return writeDecimal<UInt128>(out, value, scale); });
    } else {
      escapeStrings();
    }
  }

  /// Only the few that need it are copied.
  void escapeStrings() {
    size_t room = 0;
    special_.clear();
    for (size_t row = 0; row < cells_.size(); ++row) {
      cells_[row] = column_.isNull(row) ? kNull : column_.at<std::string_view>(row);
      if (column_.isNull(row) || !hasSpecial(cells_[row])) continue;
      special_.push_back(row);
      room += cells_[row].size() * 2;
    }
    char* out = bytes_.reserve(room);
    for (const size_t row : special_) {
      char* const start = out;
      out = writeEscaped(out, cells_[row]);
      cells_[row] = {start, out};
    }
  }

  Column column_;
  std::vector<std::string_view> cells_;
  std::vector<size_t> special_;
  Buffer bytes_;
};

class TextEncoder : public RowEncoder {
 public:
  explicit TextEncoder(std::span<const LoadedColumn> columns)
      : columns_(columns), encoders_(columns.size()), cells_(columns.size()) {}

  std::span<const size_t> measure(const Batch& batch) override {
    sizes_.assign(batch.rows, columns_.size());
    for (size_t i = 0; i < columns_.size(); ++i) {
      try {
        cells_[i] = encoders_[i].encode(columns_[i], batch.columns[i], batch.rows);
      } catch (BadValue& bad) {
        bad.column = i;
        throw;
      }
      for (size_t row = 0; row < batch.rows; ++row) sizes_[row] += cells_[i][row].size();
    }
    return sizes_;
  }

  void write(size_t begin, size_t end, char* out) override {
    const char* limit = out;
    for (size_t row = begin; row < end; ++row) limit += sizes_[row];
    for (size_t row = begin; row < end; ++row) {
      for (const std::string_view* column : cells_) {
        const std::string_view cell = column[row];
        // A copy of a fixed size is two instructions. What it writes too much is overwritten.
        if (cell.size() <= kStringPadding && limit - out >= ptrdiff_t{kStringPadding}) {
          std::memcpy(out, cell.data(), kStringPadding);
        } else {
          std::memcpy(out, cell.data(), cell.size());
        }
        out += cell.size();
        *out++ = '\t';
      }
      out[-1] = '\n';
    }
  }

 private:
  std::span<const LoadedColumn> columns_;
  std::vector<Cells> encoders_;
  std::vector<const std::string_view*> cells_;
  std::vector<size_t> sizes_;
};

}  // namespace

std::unique_ptr<RowEncoder> makeRowEncoder(std::span<const LoadedColumn> columns) {
  return std::make_unique<TextEncoder>(columns);
}

std::string loadStatement(const std::string& table, std::span<const LoadedColumn> columns,
                          const LoadOptions& options) {
  std::string fields;
  std::string conversions;
  for (size_t i = 0; i < columns.size(); ++i) {
    const LoadedColumn& column = columns[i];
    // These would take the bytes as they are, so they must be told that it is UTF-8.
    const bool converts =
        column.charset || column.type.family == Family::Inet4 || column.type.family == Family::Inet6;
    appendItem(fields, converts ? fmt::format("@v{}", i) : quoteName(column.name));
    if (converts)
      appendItem(conversions, fmt::format("{} = CONVERT(@v{} USING utf8mb4)", quoteName(column.name), i));
  }
  if (!options.assignments.empty()) appendItem(conversions, options.assignments);
  return fmt::format(
      "LOAD DATA LOCAL INFILE 'rows' {}INTO TABLE {} CHARACTER SET binary FIELDS TERMINATED BY '\\t' "
      "ENCLOSED "
      "BY '' "
      "ESCAPED BY '\\\\' LINES TERMINATED BY '\\n' ({}){}{}",
      options.replaces ? "REPLACE " : "", table, fields, conversions.empty() ? "" : " SET ", conversions);
}

}  // namespace waybill::mariadb
