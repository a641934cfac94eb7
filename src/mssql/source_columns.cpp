#include "mssql/source_columns.h"

#include <fmt/core.h>

#include <utility>

#include "core/text_codec.h"
#include "mssql/carried_types.h"
#include "mssql/sql.h"

namespace waybill::mssql {
namespace {

/// The same characters, in any code page.
SqlType widened(SqlType type) {
  constexpr int kMostUnits = 4000;
  type.base = Base::NVarChar;
  if (type.length <= 0 || type.length > kMostUnits) type.length = SqlType::kMax;
  type.collation.clear();
  return type;
}

/// Babelfish stores any character in a varchar, and sends `?` for those that its code page lacks. For Hebrew
/// and Vietnamese, iconv would join letters with the accents that follow them.
bool serverMustTranscode(const SqlType& type, Dialect dialect) {
  return type.usesCodePage() && (dialect == Dialect::Babelfish || type.codePage == 1255 ||
                                 type.codePage == 1258 || !TextCodec::supports(type.codePage));
}

/// The type of a new column that holds the same values.
SqlType declaredTypeOf(const CatalogColumn& column, const DatabaseInfo& database) {
  SqlType type = *column.type;
  if (column.trimsPadding && type.base == Base::Char) type.base = Base::VarChar;
  if (column.trimsPadding && type.base == Base::Binary) type.base = Base::VarBinary;
  const bool collationUnknown =
      type.usesCodePage() && type.collation.empty() && type.codePage != database.codePage;
  return collationUnknown ? widened(type) : type;
}

}  // namespace

ColumnReading planReading(const CatalogColumn& column, bool masked, const DatabaseInfo& database) {
  ColumnReading reading{
      .described = {.name = column.name, .declaredType = column.typeName, .onRequest = column.hidden}};
  SourceColumn& described = reading.described;
  if (!column.type) return reading;
  const SqlType declared = declaredTypeOf(column, database);
  described.declaredType = declared.declaration();
  if (masked || column.encrypted) {
    described.declaredType += masked ? ", masked for this login (GRANT UNMASK lifts that)"
                                     : ", encrypted by clients (Always Encrypted)";
    return reading;
  }

  const std::string name = quoteName(column.name);
  SqlType sent = carrierOf(*column.type);
  reading.expression = toCarrier(*column.type, name);
  described.type = declared.values(database.dialect);
  if (serverMustTranscode(sent, database.dialect)) {
    sent = widened(sent);
    reading.expression = fmt::format("CAST({} AS {})", name, sent.declaration());
  } else if (database.dialect == Dialect::Babelfish && sent.hasTimeScale()) {
    // Without a declared scale, it would send 7 digits.
    reading.expression = fmt::format("CAST({} AS {})", name, sent.declaration());
  }
  reading.sent = sent.values(database.dialect);
  if (database.dialect == Dialect::Babelfish && declared.usesCodePage()) {
    // Its lengths count characters.
    described.type->maxCharacters = std::exchange(described.type->maxBytes, 0);
    described.type->basicPlaneOnly = true;
    described.type->codePage = ColumnType::kUtf8;
    described.type->fixedLength = false;
  }
  if (const std::string_view form = textFormOf(declared); !form.empty()) {
    reading.note = fmt::format("Column {} is {}, and is read as text such as `{}`.", column.name,
                               described.declaredType, form);
  }
  return reading;
}

}  // namespace waybill::mssql
