#include "mssql/refresh/day_sql.h"

#include <fmt/core.h>

#include "mssql/sql.h"

namespace waybill::mssql {
namespace {

bool isText(const SqlType& type) {
  return type.usesCodePage() || type.isUnicode();
}

bool isBytes(const SqlType& type) {
  return type.base == Base::Binary || type.base == Base::VarBinary || type.base == Base::Image;
}

bool isDecimal(const SqlType& type) {
  return type.base == Base::Decimal || type.base == Base::Numeric;
}

std::string cast(std::string_view value, SqlType type) {
  type.collation.clear();
  // The two are one type, but Babelfish does not round what it casts to decimal.
  if (isDecimal(type)) type.base = Base::Numeric;
  return fmt::format("CAST({} AS {})", value, type.declaration());
}

const SqlType kLongText{.base = Base::NVarChar, .length = SqlType::kMax};
const SqlType kLongBytes{.base = Base::VarBinary, .length = SqlType::kMax};

std::string textDiffers(const std::string& one, const std::string& other) {
  return fmt::format("{} COLLATE Latin1_General_100_BIN2 <> {} COLLATE Latin1_General_100_BIN2",
                     cast(one, kLongText), cast(other, kLongText));
}

/// `<>` alone would overlook letter case, trailing spaces and zero bytes, and UTC offsets.
std::string valueDiffers(const std::string& one, const std::string& other, const SqlType& type) {
  if (isBytes(type)) {
    return fmt::format("{} <> {} OR DATALENGTH({}) <> DATALENGTH({})", cast(one, kLongBytes),
                       cast(other, kLongBytes), one, other);
  }
  if (isText(type) || type.base == Base::Xml || type.base == Base::HierarchyId ||
      type.base == Base::DateTimeOffset) {
    return fmt::format("{} OR DATALENGTH({}) <> DATALENGTH({})", textDiffers(one, other),
                       cast(one, kLongText), cast(other, kLongText));
  }
  return fmt::format("{} <> {}", one, other);
}

}  // namespace

/// A further column of the stage, which shows whether a conversion has changed a value.
struct DaySql::Witness {
  std::string name;
  SqlType type;
  std::string value;
  RowCheck check;
};

bool isComparable(const SqlType& type) {
  return type.base != Base::Variant && type.base != Base::Geometry && type.base != Base::Geography;
}

bool isSameType(SqlType one, const SqlType& other) {
  if (isDecimal(one) && isDecimal(other)) one.base = other.base;
  return one.sameBaseAndSize(other);
}

DaySql::DaySql(const TableName& table, std::vector<ModelColumn> columns, size_t eventTime, Dialect dialect)
    : table_(quoteTable(table)),
      qualifier_(quoteName(table.name) + "."),
      columns_(std::move(columns)),
      eventTime_(eventTime),
      dialect_(dialect) {}

std::vector<DaySql::Witness> DaySql::witnesses() const {
  std::vector<Witness> all;
  for (const auto& [name, type, inKey, required, produced] : columns_) {
    // Babelfish only guesses the scale of a computed decimal.
    const bool guessed =
        dialect_ == Dialect::Babelfish && isDecimal(produced) && type.values(dialect_).isExactNumber();
    if (!guessed && isSameType(type, produced) && type.codePage == produced.codePage) continue;
    const std::string column = quoteName(name);
    Witness& witness = all.emplace_back(Witness{fmt::format("waybill_witness_{}", all.size())});
    witness.check.fault = fmt::format(
        "has a value of {} that {} cannot hold exactly; round or cut it in the model, or change the contract",
        name, type.declaration());
    if (guessed) {
      witness.value = fmt::format("CASE WHEN {} <> {} THEN 1 ELSE 0 END", cast(column, type), column);
      witness.check.condition = witness.name + " = 1";
      continue;
    }
    witness.type = isText(produced) ? kLongText : isBytes(produced) ? kLongBytes : produced;
    witness.value = cast(column, witness.type);
    const bool pads = isText(produced) && (type.base == Base::Char || type.base == Base::NChar);
    witness.check.condition = pads ? textDiffers(column, witness.name)
                                   : valueDiffers(cast(column, witness.type), witness.name, witness.type);
  }
  return all;
}

std::string DaySql::names(bool keyOnly) const {
  std::string list;
  for (const ModelColumn& column : columns_) {
    if (column.inKey || !keyOnly) appendItem(list, quoteName(column.name));
  }
  return list;
}

std::string DaySql::inDay(std::string_view qualifier) const {
  return fmt::format("{0}{1} >= @p1 AND {0}{1} < @p2", qualifier, quoteName(columns_[eventTime_].name));
}

std::string DaySql::sameKey() const {
  std::string condition;
  for (const ModelColumn& column : columns_) {
    if (column.inKey)
      appendItem(condition, fmt::format("{0}{1} = waybill_row.{1}", qualifier_, quoteName(column.name)),
                 " AND ");
  }
  return condition;
}

std::string DaySql::anyDifference() const {
  std::string condition;
  for (const ModelColumn& column : columns_) {
    if (column.inKey) continue;
    const std::string stored = qualifier_ + quoteName(column.name);
    const std::string other = "waybill_row." + quoteName(column.name);
    appendItem(condition, valueDiffers(stored, other, column.type), " OR ");
    if (column.type.nullable)
      condition += fmt::format(" OR ({0} IS NULL AND {1} IS NOT NULL) OR ({0} IS NOT NULL AND {1} IS NULL)",
                               stored, other);
  }
  return condition.empty() ? "1 = 0" : condition;
}

std::string DaySql::stageCreation(const std::string& stage) const {
  std::string list;
  for (const ModelColumn& column : columns_)
    appendItem(list, fmt::format("{} {} NULL", quoteName(column.name), column.type.declaration()));
  for (const Witness& witness : witnesses())
    appendItem(list, fmt::format("{} {} NULL", witness.name, witness.type.declaration()));
  return fmt::format("CREATE TABLE {} ({})", stage, list);
}

std::string DaySql::evaluation(Relation model, const std::string& stage, uint64_t most) const {
  std::string targets = names();
  std::string values;
  for (const ModelColumn& column : columns_) {
    const std::string name = quoteName(column.name);
    // A cast to varchar would go through the code page of the value, and not that of the column.
    const bool isNarrowed = isText(column.produced) && column.type.usesCodePage() &&
                            column.type.collation != column.produced.collation;
    appendItem(values, cast(isNarrowed && !column.type.collation.empty()
                                ? fmt::format("{} COLLATE {}", cast(name, kLongText), column.type.collation)
                                : name,
                            column.type));
  }
  for (const Witness& witness : witnesses()) {
    appendItem(targets, witness.name);
    appendItem(values, witness.value);
  }
  std::string condition = inDay("");
  if (const ModelColumn& time = columns_[eventTime_]; time.produced.nullable)
    condition = fmt::format("({}) OR {} IS NULL", condition, quoteName(time.name));
  model.before += fmt::format(" INSERT INTO {} ({}) ", stage, targets);
  return model.select(most == 0 ? values : fmt::format("TOP ({}) {}", most, values), " WHERE " + condition);
}

std::vector<RowCheck> DaySql::nullChecks() const {
  std::vector<RowCheck> checks;
  for (const ModelColumn& column : columns_) {
    if (!column.required) continue;
    checks.push_back({quoteName(column.name) + " IS NULL",
                      fmt::format("has NULL in {}, which {}", column.name,
                                  column.inKey ? "is part of the key" : "must not be NULL")});
  }
  return checks;
}

std::vector<RowCheck> DaySql::stageChecks() const {
  std::vector<RowCheck> checks = nullChecks();
  for (Witness& witness : witnesses()) checks.push_back(std::move(witness.check));
  return checks;
}

std::string DaySql::firstFault(const std::string& rows, const std::vector<RowCheck>& checks) const {
  std::string cases;
  for (size_t i = 0; i < checks.size(); ++i) cases += fmt::format(" WHEN {} THEN {}", checks[i].condition, i);
  return fmt::format(
      "SELECT TOP 1 * FROM (SELECT {}, CASE{} END AS waybill_check FROM {}) AS checked WHERE waybill_check "
      "IS NOT NULL",
      names(true), cases, rows);
}

std::string DaySql::firstDuplicate(const std::string& rows) const {
  return fmt::format("SELECT TOP 1 {0} FROM {1} GROUP BY {0} HAVING COUNT_BIG(*) > 1", names(true), rows);
}

std::string DaySql::imageCreation(const std::string& image) const {
  std::string list;
  for (const ModelColumn& column : columns_)
    appendItem(list, quoteName(column.name) + " " + column.type.definition());
  return fmt::format("CREATE TABLE {} ({})", image, list);
}

std::string DaySql::imageFilling(const std::string& image) const {
  return fmt::format("INSERT INTO {0} ({1}) SELECT {1} FROM {2} WITH (UPDLOCK, HOLDLOCK) WHERE {3}", image,
                     names(), table_, inDay(""));
}

std::string DaySql::updateFrom(const std::string& rows) const {
  std::string assignments;
  for (const ModelColumn& column : columns_) {
    if (!column.inKey) appendItem(assignments, fmt::format("{0} = waybill_row.{0}", quoteName(column.name)));
  }
  // In a table of keys alone no row differs, but the statement needs something to assign.
  if (assignments.empty()) assignments = fmt::format("{0} = waybill_row.{0}", quoteName(columns_[0].name));
  return fmt::format("UPDATE {} SET {} FROM {} AS waybill_row WHERE {} AND {} AND ({})", table_, assignments,
                     rows, inDay(qualifier_), sameKey(), anyDifference());
}

std::string DaySql::insertFrom(const std::string& rows) const {
  return fmt::format(
      "INSERT INTO {0} ({1}) SELECT {1} FROM {2} AS waybill_row WHERE NOT EXISTS (SELECT 1 FROM {0} WHERE "
      "{3} AND {4})",
      table_, names(), rows, inDay(qualifier_), sameKey());
}

std::string DaySql::deleteAllBut(const std::string& rows) const {
  return fmt::format("DELETE FROM {} WHERE {} AND NOT EXISTS (SELECT 1 FROM {} AS waybill_row WHERE {})",
                     table_, inDay(qualifier_), rows, sameKey());
}

std::string DaySql::imageCounts(const std::string& before, const std::string& after) const {
  return fmt::format(
      "SELECT (SELECT COUNT_BIG(*) FROM {0} WITH (UPDLOCK, HOLDLOCK) WHERE {1}) AS day_rows, (SELECT "
      "COUNT_BIG(*) FROM {2}) AS before_rows, "
      "(SELECT COUNT_BIG(*) FROM {3}) AS after_rows, (SELECT COUNT_BIG(*) FROM {0} JOIN {3} AS waybill_row "
      "ON {4} "
      "WHERE {1} AND CASE WHEN {5} THEN 1 ELSE 0 END = 0) AS same_rows",
      table_, inDay(qualifier_), before, after, sameKey(), anyDifference());
}

}  // namespace waybill::mssql
