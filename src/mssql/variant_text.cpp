#include "mssql/variant_text.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <iterator>

#include "core/conversion.h"
#include "core/text_form.h"
#include "core/unicode.h"
#include "mssql/carried_types.h"
#include "mssql/row_decoder.h"
#include "mssql/row_encoder.h"
#include "mssql/tds/collation.h"
#include "mssql/tds/fields.h"
#include "mssql/tds/metadata.h"

namespace waybill::mssql {
namespace {

using tds::TypeId;

/// The type code, and the number of bytes of properties.
constexpr size_t kFixedHeader = 2;
constexpr size_t kCollationDigits = sizeof(tds::Collation) * 2;
constexpr char kGuidBytes = 16;

/// All that a sql_variant can hold (MS-TDS 2.2.5.5.4).
constexpr auto kCodes = std::to_array<std::pair<Base, TypeId>>({
    {Base::Bit, TypeId::Bit},
    {Base::TinyInt, TypeId::Int1},
    {Base::SmallInt, TypeId::Int2},
    {Base::Int, TypeId::Int4},
    {Base::BigInt, TypeId::Int8},
    {Base::Decimal, TypeId::DecimalN},
    {Base::Numeric, TypeId::NumericN},
    {Base::SmallMoney, TypeId::Money4},
    {Base::Money, TypeId::Money},
    {Base::Real, TypeId::Float4},
    {Base::Float, TypeId::Float8},
    {Base::Date, TypeId::Date},
    {Base::SmallDateTime, TypeId::DateTime4},
    {Base::DateTime, TypeId::DateTime},
    {Base::DateTime2, TypeId::DateTime2},
    {Base::DateTimeOffset, TypeId::DateTimeOffset},
    {Base::Time, TypeId::Time},
    {Base::UniqueIdentifier, TypeId::Guid},
    {Base::Char, TypeId::Char},
    {Base::VarChar, TypeId::VarChar},
    {Base::NChar, TypeId::NChar},
    {Base::NVarChar, TypeId::NVarChar},
    {Base::Binary, TypeId::Binary},
    {Base::VarBinary, TypeId::VarBinary},
});

[[noreturn]] void refuseForm() {
  throw BadValue{fmt::format("is not the text of a sql_variant, such as `{}`", textFormOf({Base::Variant}))};
}

[[noreturn]] void refuseWire() {
  throw Error(ErrorKind::Failed, "SQL Server sent a sql_variant that waybill cannot read");
}

void appendHex(std::string& out, std::string_view bytes) {
  for (const char byte : bytes) fmt::format_to(std::back_inserter(out), "{:02x}", static_cast<uint8_t>(byte));
}

void appendUnhexed(std::string& out, std::string_view digits) {
  if (digits.size() % 2 != 0) refuseForm();
  for (const char* at = digits.data(); at != digits.data() + digits.size(); at += 2) {
    uint8_t byte = 0;
    if (std::from_chars(at, at + 2, byte, 16).ptr != at + 2) refuseForm();
    out += static_cast<char>(byte);
  }
}

/// A variant's properties are a column's TYPE_INFO, less the size of a number and with the collation first.
tds::TypeInfo typeInfoOf(std::string_view header) {
  const auto id = static_cast<TypeId>(header[0]);
  std::string info(header.substr(kFixedHeader));
  if (id == TypeId::Guid) info.insert(0, 1, kGuidBytes);
  if (id == TypeId::DecimalN || id == TypeId::NumericN) info.insert(0, 1, kDecimalBytes);
  if (info.size() > sizeof(tds::Collation))
    std::rotate(info.begin(), info.begin() + sizeof(tds::Collation), info.end());
  info.insert(0, 1, header[0]);
  tds::FieldCursor fields(info);
  return tds::readTypeInfo(fields);
}

std::string headerOf(std::string_view label) {
  const size_t space = std::min(label.find(' '), label.size());
  const std::optional<SqlType> type = parseSqlType(label.substr(0, space), true);
  const auto* code =
      type ? std::ranges::find(kCodes, type->base, &std::pair<Base, TypeId>::first) : kCodes.end();
  if (code == kCodes.end() || type->length == SqlType::kMax) refuseForm();
  std::string properties;
  if (type->usesCodePage() || type->isUnicode()) {
    if (label.size() != space + 1 + kCollationDigits) refuseForm();
    appendUnhexed(properties, label.substr(space + 1));
  }
  if (type->length != 0) tds::appendNumber<uint16_t>(properties, type->length * (type->isUnicode() ? 2 : 1));
  if (type->precision != 0) properties += static_cast<char>(type->precision);
  if (type->precision != 0 || type->hasTimeScale()) properties += static_cast<char>(type->scale);
  return std::string{static_cast<char>(code->second), static_cast<char>(properties.size())} + properties;
}

}  // namespace

/// What reads and writes single values of one base type.
struct VariantText::BaseType {
  BaseType(const tds::TypeInfo& info, const SqlType& type)
      : wire{.type = info},
        values(type.values(Dialect::SqlServer)),
        label(type.declaration()),
        decoder({values}),
        encoder(makeRowEncoder({&type, 1}, Dialect::SqlServer)),
        parse(planConversion(ColumnType::of(values.kind == Kind::Binary ? Kind::Binary : Kind::Text), values,
                             {}, {})
                  .value()) {
    if (values.kind != Kind::Text) return;
    label += ' ';
    appendHex(label, {reinterpret_cast<const char*>(info.collation.data()), info.collation.size()});
  }

  bool fits(size_t size) const {
    if (wire.type.precision != 0) return size >= 1 && size <= kDecimalBytes;
    return values.isString() || size == wire.type.maxLength;
  }

  tds::ColumnInfo wire;
  ColumnType values;
  std::string label;
  RowDecoder decoder;
  std::unique_ptr<RowEncoder> encoder;
  Conversion parse;
};

VariantText::VariantText() = default;
VariantText::~VariantText() = default;

VariantText::BaseType& VariantText::baseTypeOf(std::string_view header) {
  if (const auto known = baseTypes_.find(header); known != baseTypes_.end()) return *known->second;
  // Each type has buffers, and a column may hold thousands of lengths.
  constexpr size_t kMostTypesKept = 64;
  if (baseTypes_.size() == kMostTypesKept) baseTypes_.clear();
  if (std::ranges::count(kCodes, static_cast<TypeId>(header[0]), &std::pair<Base, TypeId>::second) == 0)
    refuseWire();
  const tds::TypeInfo info = typeInfoOf(header);
  SqlType type = sqlTypeOfWire(info).value();
  if (type.usesCodePage()) type.codePage = tds::codePageOf(info.collation);
  return *baseTypes_.emplace(header, std::make_unique<BaseType>(info, type)).first->second;
}

Column VariantText::convertAll(const Column& column, size_t rows, Convert convert) {
  bytes_.clear();
  ends_.assign(1, 0);
  for (size_t row = 0; row < rows; ++row) {
    try {
      if (!column.isNull(row)) (this->*convert)(column.at<std::string_view>(row), bytes_);
    } catch (BadValue& bad) {
      bad.row = row;
      throw;
    }
    ends_.push_back(bytes_.size());
  }
  bytes_.append(kStringPadding, '\0');
  views_.clear();
  for (size_t row = 0; row < rows; ++row)
    views_.emplace_back(bytes_.data() + ends_[row], ends_[row + 1] - ends_[row]);
  return {reinterpret_cast<const char*>(views_.data()), column.nulls};
}

void VariantText::decodeOne(std::string_view wire, std::string& out) {
  const size_t headerSize =
      wire.size() < kFixedHeader ? SIZE_MAX : kFixedHeader + static_cast<uint8_t>(wire[1]);
  if (headerSize > wire.size()) refuseWire();
  BaseType& base = baseTypeOf(wire.substr(0, headerSize));
  const tds::Cell cell{wire.data() + headerSize, wire.size() - headerSize};
  if (!base.fits(cell.size)) refuseWire();
  out.append(base.label).append(":");
  if (base.values.kind == Kind::Binary) return appendHex(out, cell.bytes());
  try {
    const Column& column = base.decoder.decode({{&base.wire, 1}, 1, &cell, 1}).columns[0];
    if (base.values.kind == Kind::Text) {
      out += column.at<std::string_view>(0);
    } else {
      std::array<char, kTextFormRoom> text{};
      out.append(text.data(), writeTextForm(text.data(), base.values, column, 0));
    }
  } catch (const InvalidText& invalid) {
    throw BadValue{invalid.what()};
  }
}

void VariantText::encodeOne(std::string_view text, std::string& out) {
  const size_t colon = text.find(':');
  if (colon == std::string_view::npos) refuseForm();
  const std::string header = headerOf(text.substr(0, colon));
  BaseType& base = baseTypeOf(header);
  std::string_view value = text.substr(colon + 1);
  if (base.values.kind == Kind::Binary) {
    scratch_.clear();
    appendUnhexed(scratch_, value);
    const size_t size = scratch_.size();
    value = std::string_view(scratch_.append(kStringPadding, '\0')).substr(0, size);
  }
  const Batch row{1, {base.parse.apply({reinterpret_cast<const char*>(&value)}, 1)}};
  const size_t start = out.size();
  const size_t rowSize = base.encoder->measure(row)[0];
  out.resize(start + rowSize + kStringPadding);
  base.encoder->write(0, 1, out.data() + start);
  // The header takes the place of the ROW token and the value's length.
  out.replace(start, base.values.isString() ? 3 : 2, header);
  const size_t end = out.size() - kStringPadding;

  scratch_.clear();
  decodeOne(std::string_view(out).substr(start, end - start), scratch_);
  if (scratch_ != text)
    throw BadValue{fmt::format("would be stored as {}; write it so", quoteForMessage(scratch_))};
  out.resize(end);
}

}  // namespace waybill::mssql
