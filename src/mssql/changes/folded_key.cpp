#include "mssql/changes/folded_key.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/unicode.h"
#include "mssql/sql.h"
#include "ports/changes.h"

namespace waybill::mssql::changes {
namespace {

/// More than a key can hold.
constexpr int kFoldedLength = 4000;

/// What the type takes for equal that no function of the server can bring to one spelling. Mostly empty.
std::string_view unfoldableSpellings(const SqlType& type) {
  if (type.base == Base::DateTimeOffset) return "one instant at two offsets";
  if (type.base == Base::Variant) return "one number in two types";
  const std::string collation = foldCase(type.collation) + "_";
  return collation.find("_ai_") == std::string::npos ? "" : "a letter with and without its accent";
}

/// Each uses the new spelling only if the server takes it for equal to the old.
std::optional<ColumnReading> folded(const CatalogColumn& column, size_t number,
                                    const DatabaseInfo& database) {
  const SqlType& type = column.type.value();
  const std::string name = quoteName(column.name);
  CatalogColumn hidden{.name = fmt::format("{}key_{}", kHiddenPrefix, number)};
  std::string value;
  if (type.usesCodePage() || type.isUnicode()) {
    hidden.type = SqlType{.base = Base::NVarChar, .length = kFoldedLength, .nullable = false};
    value = fmt::format("RTRIM(CASE WHEN UPPER({0}) = {0} THEN UPPER({0}) ELSE {0} END)", name);
  } else if (type.base == Base::VarBinary) {
    // The padding depends on the length, so another length must make another column.
    hidden.name += fmt::format("_{}", type.length);
    hidden.type = SqlType{.base = Base::VarBinary, .length = type.length, .nullable = false};
    value = fmt::format(
        "CASE WHEN CAST({0} AS binary({1})) = {0} THEN CAST(CAST({0} AS binary({1})) AS varbinary({1})) ELSE "
        "{0} END",
        name, type.length);
  } else {
    return std::nullopt;
  }
  ColumnReading reading = planReading(hidden, false, database);
  reading.expression = fmt::format("CAST({} AS {})", value, hidden.type->declaration());
  return reading;
}

}  // namespace

bool hasOtherSpellings(const Subject& subject) {
  return std::ranges::any_of(subject.entry.design.key, [&](const std::string& name) {
    const CatalogColumn* column = findNamed(subject.entry.columns, name, &CatalogColumn::name);
    return column != nullptr && column->type && (column->type->usesCodePage() || column->type->isUnicode()) &&
           foldCase(column->type->collation).find("_bin") == std::string::npos;
  });
}

void foldKey(const Subject& subject, const DatabaseInfo& database, Shape& shape, Problems& problems) {
  size_t number = 0;
  for (std::string& name : shape.table.design.key) {
    ++number;
    const CatalogColumn* column = findNamed(subject.entry.columns, name, &CatalogColumn::name);
    // The job refuses a key that cannot be read.
    if (column == nullptr || !column->type || column->encrypted || subject.isMasked(name)) continue;
    if (const std::string_view spellings = unfoldableSpellings(*column->type); !spellings.empty()) {
      problems.add(
          fmt::format("the key column {} of {} is {}, which takes {} for the same key. Change Tracking does "
                      "not tell a key's earlier spelling, so the mirror could keep both; use --backend cdc",
                      name, subject.name.describe(), column->type->declaration(), spellings));
    } else if (std::optional<ColumnReading> reading = folded(*column, number, database)) {
      name = reading->described.name;
      shape.add(std::move(*reading));
    }
  }
}

}  // namespace waybill::mssql::changes
