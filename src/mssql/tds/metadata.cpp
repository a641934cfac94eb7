#include "mssql/tds/metadata.h"

#include <fmt/core.h>

#include "mssql/tds/tokens.h"
#include "mssql/tds/wire_error.h"

namespace waybill::tds {
namespace {

constexpr uint8_t kMaxTimeScale = 7;
constexpr uint32_t kDateSize = 3;
constexpr uint32_t kOffsetSize = 2;

bool hasCollation(TypeId id) {
  return id == TypeId::VarChar || id == TypeId::Char || id == TypeId::NVarChar || id == TypeId::NChar ||
         id == TypeId::Text || id == TypeId::NText;
}

bool isDecimal(TypeId id) {
  return id == TypeId::DecimalN || id == TypeId::NumericN;
}

bool hasTime(TypeId id) {
  return id == TypeId::Time || id == TypeId::DateTime2 || id == TypeId::DateTimeOffset;
}

uint32_t sizeWithTime(TypeId id, uint8_t scale) {
  constexpr std::array<uint32_t, kMaxTimeScale + 1> kTimeSizes{3, 3, 3, 4, 4, 5, 5, 5};
  if (scale > kMaxTimeScale) throw WireError::malformed(fmt::format("a time has the scale {}", scale));
  return kTimeSizes[scale] + (id != TypeId::Time ? kDateSize : 0) +
         (id == TypeId::DateTimeOffset ? kOffsetSize : 0);
}

uint32_t fixedSize(TypeId id) {
  switch (id) {
    case TypeId::Null: return 0;
    case TypeId::Int1:
    case TypeId::Bit: return 1;
    case TypeId::Int2: return 2;
    case TypeId::Int4:
    case TypeId::DateTime4:
    case TypeId::Float4:
    case TypeId::Money4: return 4;
    case TypeId::Money:
    case TypeId::DateTime:
    case TypeId::Float8:
    case TypeId::Int8: return 8;
    default: throw WireError::malformed(fmt::format("unknown data type 0x{:02X}", static_cast<int>(id)));
  }
}

bool isPossible(const TypeInfo& type) {
  const uint32_t size = type.maxLength;
  switch (type.id) {
    case TypeId::Guid: return size == 16;
    case TypeId::BitN: return size == 1;
    case TypeId::IntN: return size == 1 || size == 2 || size == 4 || size == 8;
    case TypeId::DecimalN:
    case TypeId::NumericN:
      return size >= 1 && size <= kMaxDecimalSize && type.precision >= 1 &&
             type.precision <= kMaxInt128Digits && type.scale <= type.precision;
    default: return size == 4 || size == 8;
  }
}

void readByteLengthType(FieldReader& in, TypeInfo& type) {
  if (type.id == TypeId::Date) {
    type.maxLength = kDateSize;
    return;
  }
  if (hasTime(type.id)) {
    type.scale = in.number<uint8_t>();
    type.maxLength = sizeWithTime(type.id, type.scale);
    return;
  }
  type.maxLength = in.number<uint8_t>();
  if (isDecimal(type.id)) {
    type.precision = in.number<uint8_t>();
    type.scale = in.number<uint8_t>();
  }
  if (!isPossible(type)) {
    throw WireError::malformed(
        fmt::format("data type 0x{:02X} cannot have size {}, precision {} and scale {}",
                    static_cast<int>(type.id), type.maxLength, type.precision, type.scale));
  }
}

/// Reads the names of an XML schema collection or a UDT: `shortNames` B_VARCHARs and one US_VARCHAR.
/// Gives the last short one.
std::string readNames(FieldReader& in, int shortNames) {
  std::string name;
  for (int i = 0; i < shortNames; ++i) name = in.shortText();
  in.longText();
  return name;
}

}  // namespace

TypeInfo readTypeInfo(FieldReader& in) {
  TypeInfo type{.id = in.number<TypeId>()};
  if (type.id == TypeId::Xml) {
    type.maxLength = TypeInfo::kMax;
    if (in.number<uint8_t>() != 0) readNames(in, 2);
    return type;
  }
  switch (type.framing()) {
    case Framing::Fixed: type.maxLength = fixedSize(type.id); break;
    case Framing::ByteLength: readByteLengthType(in, type); break;
    case Framing::ShortLength:
    case Framing::Chunked: type.maxLength = in.number<uint16_t>(); break;
    case Framing::LongLength:
    case Framing::TextPointer: type.maxLength = in.number<uint32_t>(); break;
  }
  if (hasCollation(type.id)) type.collation = in.number<Collation>();
  if (type.id == TypeId::Udt) type.udtName = readNames(in, 3);
  return type;
}

std::vector<ColumnInfo> readColumns(FieldReader& in, size_t count) {
  std::vector<ColumnInfo> columns;
  while (columns.size() < count) {
    ColumnInfo& column = columns.emplace_back();
    column.userType = in.number<uint32_t>();
    column.flags = in.number<uint16_t>();
    column.type = readTypeInfo(in);
    if (column.type.framing() == Framing::TextPointer) {
      for (int tableNameParts = in.number<uint8_t>(); tableNameParts > 0; --tableNameParts) in.longText();
    }
    column.name = in.shortText();
  }
  return columns;
}

void appendTypeInfo(std::string& out, const TypeInfo& type) {
  if (type.id == TypeId::Udt) throw Error(ErrorKind::Usage, "a CLR type can only be sent as varbinary");
  appendNumber<TypeId>(out, type.id);
  if (type.id == TypeId::Xml) {
    appendNumber<uint8_t>(out, 0);  // No schema collection.
    return;
  }
  switch (type.framing()) {
    case Framing::Fixed: break;
    case Framing::ByteLength:
      if (type.id != TypeId::Date && !hasTime(type.id)) appendNumber<uint8_t>(out, type.maxLength);
      if (isDecimal(type.id)) appendNumber<uint8_t>(out, type.precision);
      if (isDecimal(type.id) || hasTime(type.id)) appendNumber<uint8_t>(out, type.scale);
      break;
    case Framing::ShortLength:
    case Framing::Chunked: appendNumber<uint16_t>(out, type.maxLength); break;
    case Framing::LongLength:
    case Framing::TextPointer: appendNumber<uint32_t>(out, type.maxLength); break;
  }
  if (hasCollation(type.id)) appendNumber<Collation>(out, type.collation);
}

std::string bulkMetadata(std::span<const ColumnInfo> columns) {
  std::string out;
  appendNumber<Token>(out, Token::ColumnMetadata);
  appendNumber<uint16_t>(out, columns.size());
  for (const ColumnInfo& column : columns) {
    appendNumber<uint32_t>(out, column.userType);
    appendNumber<uint16_t>(out, column.flags);
    appendTypeInfo(out, column.type);
    // Unlike in a reply, the table's name is one US_VARCHAR here. It may be empty.
    if (column.type.framing() == Framing::TextPointer) appendNumber<uint16_t>(out, 0);
    appendShortText(out, column.name);
  }
  return out;
}

}  // namespace waybill::tds
