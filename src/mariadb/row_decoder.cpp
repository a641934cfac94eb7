#include "mariadb/row_decoder.h"

#include <fmt/core.h>

#include <type_traits>

#include "core/error.h"
#include "core/number_text.h"
#include "core/unicode.h"
#include "mariadb/wire_values.h"

namespace waybill::mariadb {
namespace {

/// A row starts with a mark, then a bit per column for NULL, counted from this one.
constexpr size_t kFirstNullBit = 8 + 2;
constexpr uint32_t kMicrosPerSecond = 1'000'000;

[[noreturn]] void refuseRow() {
  throw Error(ErrorKind::Failed, "MariaDB sent a row that does not match its columns");
}

[[noreturn]] void refuseValue(const WireColumn& column, std::string_view value) {
  throw Error(
      ErrorKind::Value,
      fmt::format("column {} holds {}, which its declared type does not allow; cast it to a wider type "
                  "in `source.query`",
                  column.name, value));
}

[[noreturn]] void refuseMicros(const WireColumn& column, int32_t micros) {
  refuseValue(column, fmt::format("a time with {} microseconds", micros));
}

bool carries(WireForm form, const ColumnType& type) {
  switch (form) {
    case WireForm::Float: return type.isFloat();
    case WireForm::Double: return type.kind == Kind::Float64;
    case WireForm::DateTime: return type.isTime();
    case WireForm::Time: return type.kind == Kind::TimeOfDay;
    case WireForm::Counted:
      return type.storage() == Storage::Bytes || type.kind == Kind::Uuid || type.isExactNumber();
    case WireForm::Null: return true;
    default: return type.isExactNumber() && type.scale == 0;
  }
}

bool needsConversion(const WireColumn& wire, const ColumnType& type) {
  return wire.charset != nullptr && !wire.charset->isUtf8() && type.kind == Kind::Text;
}

/// Keeps a value within the range of its type, which a view or a query may have declared too narrow.
template <class Value>
class RangeCheck {
 public:
  RangeCheck(const WireColumn& column, const ColumnType& type)
      : column_(column),
        min_(static_cast<Value>(type.min)),
        max_(static_cast<Value>(type.max)),
        scale_(type.scale) {}

  template <class Number>
  Value operator()(Number number) const {
    using Wide = std::conditional_t<sizeof(Number) < sizeof(Int128) && !std::is_same_v<Number, uint64_t>,
                                    Value, Int128>;
    if (static_cast<Wide>(number) < min_ || static_cast<Wide>(number) > max_) [[unlikely]]
      refuseValue(column_, formatDecimal(number, scale_));
    return static_cast<Value>(number);
  }

 private:
  const WireColumn& column_;
  Value min_;
  Value max_;
  int scale_;
};

template <class Value>
auto decimalReader(const WireColumn& wire, const ColumnType& type) {
  return
      [&wire, scale = type.scale, check = RangeCheck<Value>(wire, type)](const char*& at, const char* end) {
        const std::string_view text = takeCounted(at, end);
        if (const std::optional<Value> plain = plainDecimalOf<Value>(text, scale)) [[likely]]
          return check(*plain);
        const std::optional<ParsedDecimal> parsed = parseDecimal(text, scale, Rounding::Refuse);
        if (!parsed || !parsed->exact) refuseValue(wire, quoteForMessage(text));
        return check(parsed->unscaled);
      };
}

template <auto FieldsOf>
auto tickReader(const WireColumn& wire, int scale) {
  const int64_t perSecond = powerOfTen(scale);
  const auto microsPerTick = static_cast<int32_t>(kMicrosPerSecond / perSecond);
  return [&wire, perSecond, microsPerTick](const char*& at, const char* end) {
    const ClockFields clock = FieldsOf(takeCounted(at, end));
    const auto micros = static_cast<int32_t>(clock.micros);
    // Scales 0 and 6 need no division.
    const int32_t ticks = perSecond == 1                  ? 0
                          : perSecond == kMicrosPerSecond ? micros
                                                          : micros / microsPerTick;
    if (ticks * microsPerTick != micros) [[unlikely]]
      refuseMicros(wire, micros);
    return (clock.days * kSecondsPerDay + clock.seconds) * perSecond + ticks;
  };
}

/// ZEROFILL puts zeros in front.
std::string_view withoutLeadingZeros(std::string_view digits) {
  while (digits.size() > 1 && digits[0] == '0' && digits[1] != '.') digits.remove_prefix(1);
  return digits;
}

}  // namespace

RowDecoder::RowDecoder(std::vector<WireColumn> columns, const std::vector<ColumnType>& types) {
  if (columns.size() != types.size()) refuseRow();
  for (size_t i = 0; i < columns.size(); ++i) {
    if (!carries(columns[i].form, types[i])) {
      throw Error(
          ErrorKind::Failed,
          fmt::format("column {} does not come as the type that it declares; cast it in `source.query`",
                      columns[i].name));
    }
    if (needsConversion(columns[i], types[i])) growth_ = 1 + Charset::kMaxDecodedPerByte;
    bytesPerRow_ += widthOf(types[i].storage()) + 1;
    slots_.push_back({std::move(columns[i]), types[i]});
  }
  batch_.columns.resize(slots_.size());
}

void RowDecoder::add(std::string_view packet) {
  std::memcpy(packets_.reserve(size_ + packet.size()) + size_, packet.data(), packet.size());
  size_ += packet.size();
  ends_.push_back(size_);
}

const Batch& RowDecoder::decode() {
  const size_t header = (kFirstNullBit + slots_.size() + 7) / 8;
  cursors_.resize(ends_.size());
  const char* const packets = packets_.data();
  const char* row = packets;
  for (size_t i = 0; i < cursors_.size(); ++i) {
    const char* const end = packets + ends_[i];
    if (static_cast<size_t>(end - row) < header) refuseRow();
    cursors_[i] = {row, row + header, end};
    row = end;
  }
  for (size_t at = 0; at < header; at += sizeof(uint64_t)) {
    uint64_t seen = 0;
    for (const Cursor& cursor : cursors_) seen |= loadUnaligned<uint64_t>(cursor.row + at);
    storeUnaligned(seenNulls_.reserve(header) + at, seen);
  }
  ends_.clear();
  size_ = 0;
  batch_.rows = cursors_.size();
  for (size_t i = 0; i < slots_.size(); ++i) batch_.columns[i] = decodeColumn(slots_[i], i);
  for (const Cursor& cursor : cursors_) {
    if (cursor.at != cursor.end) refuseRow();
  }
  return batch_;
}

template <class Value, class Read>
Column RowDecoder::readEach(Slot& slot, size_t index, Read read) {
  const size_t rows = cursors_.size();
  Cursor* const cursors = cursors_.data();
  auto* const values = slot.values.reserve<Value>(rows);
  char* const nulls = slot.nulls.reserve(rows);
  const size_t nullByte = (kFirstNullBit + index) / 8;
  const int nullMask = 1 << (kFirstNullBit + index) % 8;
  // Listing the rows with values first saves a branch that NULLs would make unpredictable.
  auto* const present = present_.reserve<size_t>(rows);
  size_t count = rows;
  const bool anyNull = (seenNulls_.data()[nullByte] & nullMask) != 0;
  if (anyNull) {
    if (!slot.type.nullable) refuseValue(slot.wire, "NULL");
    count = 0;
    for (size_t row = 0; row < rows; ++row) {
      const bool isNull = (cursors[row].row[nullByte] & nullMask) != 0;
      nulls[row] = static_cast<char>(isNull);
      values[row] = Value{};
      present[count] = row;
      count += isNull ? 0 : 1;
    }
  }
  for (size_t i = 0; i < count; ++i) {
    const size_t row = anyNull ? present[i] : i;
    Cursor cursor = cursors[row];
    values[row] = Value(read(cursor.at, cursor.end));
    if (cursor.at > cursor.end) [[unlikely]]
      refuseRow();
    cursors[row].at = cursor.at;
  }
  return {slot.values.data(), anyNull ? nulls : nullptr};
}

template <class Signed>
Column RowDecoder::readIntegers(Slot& slot, size_t index) {
  const auto readAs = [&]<class Wire, class Value>(Wire, Value) {
    const RangeCheck<Value> check(slot.wire, slot.type);
    return readEach<Value>(slot, index,
                           [check](const char*& at, const char*) { return check(takeFixed<Wire>(at)); });
  };
  const auto readFrom = [&](auto wire) {
    return slot.type.storage() == Storage::Int64 ? readAs(wire, int64_t{}) : readAs(wire, Int128{});
  };
  return slot.wire.isUnsigned ? readFrom(std::make_unsigned_t<Signed>{}) : readFrom(Signed{});
}

Column RowDecoder::readCounted(Slot& slot, size_t index) {
  const ColumnType& type = slot.type;
  if (type.isExactNumber()) {
    return type.storage() == Storage::Int64
               ? readEach<int64_t>(slot, index, decimalReader<int64_t>(slot.wire, type))
               : readEach<Int128>(slot, index, decimalReader<Int128>(slot.wire, type));
  }
  if (type.kind == Kind::LongDecimal) {
    return readEach<std::string_view>(slot, index, [](const char*& at, const char* end) {
      return withoutLeadingZeros(takeCounted(at, end));
    });
  }
  const Column column = readEach<std::string_view>(
      slot, index, [](const char*& at, const char* end) { return takeCounted(at, end); });
  if (needsConversion(slot.wire, type)) convertText(slot, column);
  if (type.kind == Kind::Uuid) {
    for (size_t row = 0; row < batch_.rows; ++row) {
      if (column.isNull(row)) continue;
      const std::optional<UInt128> uuid = uuidOf(column.at<std::string_view>(row));
      if (!uuid) refuseValue(slot.wire, quoteForMessage(column.at<std::string_view>(row)));
      storeUnaligned(slot.values.data() + row * sizeof(UInt128), *uuid);
    }
  }
  return column;
}

void RowDecoder::convertText(Slot& slot, const Column& column) {
  auto* const values = slot.values.reserve<std::string_view>(batch_.rows);
  size_t stored = 0;
  for (size_t row = 0; row < batch_.rows; ++row) stored += values[row].size();
  char* out = slot.text.reserve(stored * Charset::kMaxDecodedPerByte);
  for (size_t row = 0; row < batch_.rows; ++row) {
    if (column.isNull(row)) continue;
    const std::optional<size_t> size = slot.wire.charset->decode(values[row], out);
    if (!size) {
      throw Error(
          ErrorKind::Value,
          fmt::format("column {} holds {}, which has no exact Unicode form in its character set {}; correct "
                      "the value, or read its bytes with CAST(... AS BINARY) in `source.query`",
                      slot.wire.name, quoteForMessage(values[row]), slot.wire.charset->name()));
    }
    values[row] = {out, *size};
    out += *size;
  }
}

Column RowDecoder::decodeColumn(Slot& slot, size_t index) {
  switch (slot.wire.form) {
    case WireForm::Int8: return readIntegers<int8_t>(slot, index);
    case WireForm::Int16: return readIntegers<int16_t>(slot, index);
    case WireForm::Int32: return readIntegers<int32_t>(slot, index);
    case WireForm::Int64: return readIntegers<int64_t>(slot, index);
    case WireForm::Float:
      return readEach<double>(slot, index, [](const char*& at, const char*) { return takeFixed<float>(at); });
    case WireForm::Double:
      return readEach<double>(slot, index,
                              [](const char*& at, const char*) { return takeFixed<double>(at); });
    case WireForm::DateTime:
      if (slot.type.kind == Kind::Timestamp)
        return readEach<int64_t>(slot, index, tickReader<dateTimeOf>(slot.wire, slot.type.scale));
      return readEach<int64_t>(slot, index, [&slot](const char*& at, const char* end) {
        const ClockFields clock = dateTimeOf(takeCounted(at, end));
        if (clock.seconds != 0 || clock.micros != 0) refuseValue(slot.wire, "a time of day");
        return clock.days;
      });
    case WireForm::Time:
      return readEach<int64_t>(slot, index, tickReader<timeOf>(slot.wire, slot.type.scale));
    case WireForm::Counted: return readCounted(slot, index);
    case WireForm::Null: break;
  }
  return readEach<Int128>(slot, index, [](const char*&, const char*) -> Int128 { refuseRow(); });
}

}  // namespace waybill::mariadb
