#pragma once

#include <array>
#include <cstdint>
#include <string>

namespace waybill::tds {

/// Data type codes of MS-TDS 2.2.5.4. The `N` forms carry a length byte and can be NULL.
enum class TypeId : uint8_t {
  Null = 0x1F,
  Int1 = 0x30,
  Bit = 0x32,
  Int2 = 0x34,
  Int4 = 0x38,
  DateTime4 = 0x3A,
  Float4 = 0x3B,
  Money = 0x3C,
  DateTime = 0x3D,
  Float8 = 0x3E,
  Money4 = 0x7A,
  Int8 = 0x7F,
  Guid = 0x24,
  IntN = 0x26,
  BitN = 0x68,
  DecimalN = 0x6A,
  NumericN = 0x6C,
  FloatN = 0x6D,
  MoneyN = 0x6E,
  DateTimeN = 0x6F,
  Date = 0x28,
  Time = 0x29,
  DateTime2 = 0x2A,
  DateTimeOffset = 0x2B,
  VarBinary = 0xA5,
  VarChar = 0xA7,
  Binary = 0xAD,
  Char = 0xAF,
  NVarChar = 0xE7,
  NChar = 0xEF,
  Image = 0x22,
  Text = 0x23,
  NText = 0x63,
  Variant = 0x62,
  Udt = 0xF0,
  Xml = 0xF1,
};

/// What precedes a value on the wire.
enum class Framing {
  Fixed,        ///< Nothing; never NULL.
  ByteLength,   ///< One byte; 0 is NULL.
  ShortLength,  ///< Two bytes; 0xFFFF is NULL.
  LongLength,   ///< Four bytes (sql_variant); 0 is NULL.
  TextPointer,  ///< text, ntext and image.
  Chunked,      ///< Partially length-prefixed: the MAX types, xml and UDTs.
};

using Collation = std::array<uint8_t, 5>;

struct TypeInfo {
  static constexpr uint32_t kMax = 0xFFFF;  ///< The `maxLength` of a MAX type.

  TypeId id = TypeId::Null;
  /// In bytes. Set for every type, also where the wire implies it (fixed types, dates and times).
  uint32_t maxLength = 0;
  uint8_t precision = 0;
  uint8_t scale = 0;
  Collation collation{};
  std::string udtName;  ///< Of a CLR type, such as `geography`.

  Framing framing() const;
};

/// One column of a COLMETADATA token.
struct ColumnInfo {
  std::string name;
  TypeInfo type;
  uint16_t flags = 0;
  uint32_t userType = 0;

  bool nullable() const { return (flags & 1) != 0; }
};

}  // namespace waybill::tds
