#include "mssql/row_decoder.h"

#include <fmt/core.h>

#include "core/branchless.h"
#include "core/unicode.h"
#include "mssql/carried_types.h"
#include "mssql/wire_values.h"

namespace waybill::mssql {
namespace {

using tds::Cell;
using tds::TypeId;

static_assert(tds::RowBlock::kPadding >= kStringPadding);

[[noreturn]] void refuseReply(std::string_view what) {
  throw Error(ErrorKind::Failed, fmt::format("SQL Server sent {}", what));
}

std::optional<Base> baseOf(const tds::TypeInfo& wire) {
  const uint32_t size = wire.maxLength;
  switch (wire.id) {
    case TypeId::Bit:
    case TypeId::BitN: return Base::Bit;
    case TypeId::Int1:
    case TypeId::Int2:
    case TypeId::Int4:
    case TypeId::Int8:
    case TypeId::IntN:
      return size == 1 ? Base::TinyInt : size == 2 ? Base::SmallInt : size == 4 ? Base::Int : Base::BigInt;
    case TypeId::DecimalN: return Base::Decimal;
    case TypeId::NumericN: return Base::Numeric;
    case TypeId::Money4:
    case TypeId::Money:
    case TypeId::MoneyN: return size == 4 ? Base::SmallMoney : Base::Money;
    case TypeId::Float4:
    case TypeId::Float8:
    case TypeId::FloatN: return size == 4 ? Base::Real : Base::Float;
    case TypeId::Date: return Base::Date;
    case TypeId::DateTime4:
    case TypeId::DateTime:
    case TypeId::DateTimeN: return size == 4 ? Base::SmallDateTime : Base::DateTime;
    case TypeId::DateTime2: return Base::DateTime2;
    case TypeId::DateTimeOffset: return Base::DateTimeOffset;
    case TypeId::Time: return Base::Time;
    case TypeId::Guid: return Base::UniqueIdentifier;
    case TypeId::Char: return Base::Char;
    case TypeId::VarChar: return Base::VarChar;
    case TypeId::Text: return Base::Text;
    case TypeId::NChar: return Base::NChar;
    case TypeId::NVarChar: return Base::NVarChar;
    case TypeId::NText: return Base::NText;
    case TypeId::Binary: return Base::Binary;
    case TypeId::VarBinary: return Base::VarBinary;
    case TypeId::Image: return Base::Image;
    case TypeId::Xml: return Base::Xml;
    case TypeId::Variant: return Base::Variant;
    default: return std::nullopt;
  }
}

/// `read` also gets NULLs, as cells of zeros with the size 0.
template <class To, class Read>
Column decodeCells(std::span<const Cell> cells, Buffer& values, Buffer& nullBytes, Read read) {
  To* const out = values.reserve<To>(cells.size());
  size_t row = 0;
  for (; row < cells.size() && !cells[row].isNull(); ++row) out[row] = read(cells[row]);
  if (row == cells.size()) return {values.data()};

  char* const nulls = nullBytes.reserve(cells.size());
  std::fill_n(nulls, row, 0);
  for (; row < cells.size(); ++row) {
    const Cell cell = cells[row];
    const To value = read(Cell{pick(cell.isNull(), kZeroBytes.data(), cell.data), cell.size});
    if constexpr (std::is_integral_v<To>) {
      out[row] = zeroIf(cell.isNull(), value);
    } else {
      out[row] = value;
    }
    nulls[row] = cell.isNull() ? 1 : 0;
  }
  return {values.data(), nulls};
}

template <class To>
To readDecimal(Cell cell) {
  const uint64_t low = loadLow(cell.data + 1, cell.size - 1);
  const uint64_t high = loadLow(cell.data + 9, std::max<size_t>(cell.size, 9) - 9);
  if ((sizeof(To) == 8 ? high | low >> 63 : high >> 63) != 0) refuseReply("a decimal beyond its precision");
  const auto magnitude = static_cast<To>(UInt128{high} << 64 | low);
  const auto sign = -static_cast<To>(cell.data[0] == 0);
  return (magnitude ^ sign) - sign;
}

}  // namespace

std::optional<SqlType> sqlTypeOfWire(const tds::TypeInfo& wire) {
  if (wire.id == TypeId::Udt) {
    const std::optional<SqlType> type = parseSqlType(wire.udtName, true);
    return type && isParsedByServer(*type) ? type : std::nullopt;
  }
  const std::optional<Base> base = baseOf(wire);
  if (!base) return std::nullopt;
  SqlType type{.base = *base, .precision = wire.precision, .scale = wire.scale};
  if (*base >= Base::Char) {
    type.length = wire.maxLength == tds::TypeInfo::kMax
                      ? SqlType::kMax
                      : std::max(static_cast<int>(wire.maxLength) / (type.isUnicode() ? 2 : 1), 1);
  }
  return type;
}

ColumnType valuesOfWireType(const tds::TypeInfo& wire) {
  std::optional<SqlType> type = sqlTypeOfWire(wire);
  if (!type || isParsedByServer(*type))
    refuseReply(
        fmt::format("a column of type 0x{:02X}, which waybill does not read", static_cast<int>(wire.id)));
  type->codePage = ColumnType::kUtf8;
  return type->values(Dialect::SqlServer);
}

RowDecoder::RowDecoder(const std::vector<ColumnType>& types) : slots_(types.size()) {
  for (size_t i = 0; i < types.size(); ++i) {
    slots_[i].type = types[i];
    if (types[i].kind == Kind::Text) slots_[i].codec.emplace(types[i].codePage);
  }
  batch_.columns.resize(types.size());
}

const Batch& RowDecoder::decode(const tds::RowBlock& block) {
  if (block.columns.size() != slots_.size()) refuseReply("an unexpected number of columns");
  batch_.rows = block.rows;
  for (size_t i = 0; i < slots_.size(); ++i) {
    const tds::TypeInfo& wire = block.columns[i].type;
    const ColumnType sent = valuesOfWireType(wire);
    const ColumnType& expected = slots_[i].type;
    if (sent.kind != expected.kind || sent.scale != expected.scale || sent.storage() != expected.storage()) {
      refuseReply(fmt::format("column {} with an unexpected type", block.columns[i].name));
    }
    try {
      batch_.columns[i] = decodeColumn(slots_[i], wire, block.column(i));
    } catch (const BadValue& bad) {
      throw InvalidText(bad.reason, i);
    }
  }
  return batch_;
}

Column RowDecoder::decodeColumn(Slot& slot, const tds::TypeInfo& wire, std::span<const Cell> cells) {
  const auto each = [&](auto read) {
    return decodeCells<decltype(read(Cell{}))>(cells, slot.values, slot.nulls, read);
  };
  const auto integers = [&]<class Wire>(Wire) {
    return each([](Cell cell) -> int64_t { return loadUnaligned<Wire>(cell.data); });
  };
  const Base base = baseOf(wire).value();
  switch (base) {
    case Base::Bit:
    case Base::TinyInt: return integers(uint8_t{});
    case Base::SmallInt: return integers(int16_t{});
    case Base::Int:
    case Base::SmallMoney: return integers(int32_t{});
    case Base::BigInt: return integers(int64_t{});
    case Base::Money:
      return each(
          [](Cell cell) { return static_cast<int64_t>(swapHalves(loadUnaligned<uint64_t>(cell.data))); });
    case Base::Decimal:
    case Base::Numeric:
      if (slot.type.storage() == Storage::Int64)
        return each([](Cell cell) { return readDecimal<int64_t>(cell); });
      return each([](Cell cell) { return readDecimal<Int128>(cell); });
    case Base::Real: return each([](Cell cell) -> double { return loadUnaligned<float>(cell.data); });
    case Base::Float: return each([](Cell cell) { return loadUnaligned<double>(cell.data); });
    case Base::Date:
      return each([](Cell cell) {
        return static_cast<int64_t>(loadLow(cell.data, kDateBytes)) - kDaysFromYear1To1970;
      });
    case Base::SmallDateTime:
      return each([](Cell cell) {
        return (loadUnaligned<uint16_t>(cell.data) - kDaysFrom1900To1970) * kSecondsPerDay +
               int64_t{loadUnaligned<uint16_t>(cell.data + 2)} * 60;
      });
    case Base::DateTime:
      return each([](Cell cell) {
        return (loadUnaligned<int32_t>(cell.data) - kDaysFrom1900To1970) * kSecondsPerDay * 1000 +
               (int64_t{loadUnaligned<uint32_t>(cell.data + 4)} * 10 + 1) / 3;
      });
    case Base::DateTime2:
    case Base::DateTimeOffset: {
      const size_t timeSize = timeBytes(wire.scale);
      Column column = each(
          [timeSize, perDay = static_cast<uint64_t>(kSecondsPerDay * powerOfTen(wire.scale))](Cell cell) {
            const uint64_t days = loadLow(cell.data + timeSize, kDateBytes) - kDaysFromYear1To1970;
            return static_cast<int64_t>(days * perDay + loadLow(cell.data, timeSize));
          });
      if (base == Base::DateTime2) return column;
      decodeCells<int16_t>(cells, slot.extra, slot.nulls, [timeSize](Cell cell) {
        return loadUnaligned<int16_t>(cell.data + timeSize + kDateBytes);
      });
      column.zoneMinutes = reinterpret_cast<const int16_t*>(slot.extra.data());
      return column;
    }
    case Base::Time:
      return each([size = timeBytes(wire.scale)](Cell cell) {
        return static_cast<int64_t>(loadLow(cell.data, size));
      });
    case Base::UniqueIdentifier:
      return each([](Cell cell) {
        return UInt128{guidHeadToUuid(loadUnaligned<uint64_t>(cell.data))} << 64 |
               __builtin_bswap64(loadUnaligned<uint64_t>(cell.data + 8));
      });
    case Base::Variant:
      if (!slot.variants) slot.variants = std::make_unique<VariantText>();
      return slot.variants->decode(each([](Cell cell) { return cell.bytes(); }), cells.size());
    case Base::Image:
    case Base::Binary:
    case Base::VarBinary: return each([](Cell cell) { return cell.bytes(); });
    default: break;
  }
  const Column stored = each([](Cell cell) { return cell.bytes(); });
  try {
    return slot.codec.value().decode(stored, cells.size());
  } catch (const BadValue& bad) {
    throw BadValue{fmt::format("the value {} {}", quoteForMessage(cells[bad.row].bytes()), bad.reason)};
  }
}

}  // namespace waybill::mssql
