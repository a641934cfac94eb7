#include "mssql/refresh/contract.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/unicode.h"
#include "mssql/sql.h"

namespace waybill::mssql {
namespace {

using Column = ModelDefinition::Column;

bool isInKey(const ModelDefinition& model, const Column& column) {
  return std::ranges::count(model.key, column.name) != 0;
}

SqlType typeOf(const ModelDefinition& model, const Column& column) {
  std::optional<SqlType> type = parseSqlType(column.type, true);
  if (!type || !isComparable(*type)) {
    throw Error(ErrorKind::Usage, fmt::format("a refresh cannot compare column {}, which is {}; cast it to "
                                              "another type in the model and its contract",
                                              column.name, column.type));
  }
  type->nullable = !column.notNull && !isInKey(model, column);
  return *type;
}

/// Lists the columns that only one of the two has.
std::string unmatchedNames(const ModelDefinition& model, const std::vector<CatalogColumn>& found) {
  std::string faults;
  for (const Column& column : model.columns) {
    if (findNamed(found, column.name, &CatalogColumn::name) == nullptr)
      appendItem(faults, "it lacks " + column.name, "; ");
  }
  for (const CatalogColumn& column : found) {
    if (findNamed(model.columns, column.name, &Column::name) == nullptr)
      appendItem(faults, "the contract lacks " + column.name, "; ");
  }
  return faults;
}

}  // namespace

std::string tableCreation(const ModelDefinition& model) {
  std::string columns;
  for (const Column& column : model.columns)
    appendItem(columns, quoteName(column.name) + " " + typeOf(model, column).definition());
  std::string key = quoteName(model.eventTime);
  for (const std::string& name : model.key) {
    if (name != model.eventTime) appendItem(key, quoteName(name));
  }
  return fmt::format("CREATE TABLE {} ({}, PRIMARY KEY CLUSTERED ({}))", quoteTable(model.relation), columns,
                     key);
}

std::vector<ModelColumn> matchTable(const ModelDefinition& model, const std::vector<CatalogColumn>& table,
                                    Dialect dialect) {
  std::string faults = unmatchedNames(model, table);
  std::vector<ModelColumn> columns;
  for (const Column& column : model.columns) {
    const SqlType wanted = typeOf(model, column).asStoredBy(dialect);
    const CatalogColumn* found = findNamed(table, column.name, &CatalogColumn::name);
    if (found == nullptr) continue;
    if (!found->type || !isSameType(*found->type, wanted)) {
      appendItem(faults,
                 fmt::format("{} is {}, not {}", column.name,
                             found->type ? found->type->declaration() : found->typeName, column.type),
                 "; ");
    } else if (found->identity || found->generated || found->encrypted || found->trimsPadding) {
      appendItem(faults, column.name + " does not store what it is given", "; ");
    } else {
      columns.push_back(
          {found->name, *found->type, isInKey(model, column), !wanted.nullable || !found->nullable});
    }
  }
  if (faults.empty()) return columns;
  throw Blocked(kContractMismatch, fmt::format("table {} does not match the contract: {}. Alter the table, "
                                               "or build it anew with dbt, and then run `waybill dbt adopt`",
                                               model.relation.describe(), faults));
}

void matchResult(const ModelDefinition& model, const std::vector<CatalogColumn>& result,
                 std::vector<ModelColumn>& columns) {
  std::string faults = unmatchedNames(model, result);
  for (ModelColumn& column : columns) {
    const CatalogColumn* found = findNamed(result, column.name, &CatalogColumn::name);
    if (found == nullptr) continue;
    if (found->type && isComparable(*found->type)) {
      column.produced = *found->type;
    } else {
      appendItem(faults, fmt::format("{} must be cast to {}", column.name, column.type.declaration()), "; ");
    }
  }
  if (!faults.empty())
    throw Blocked(kContractMismatch, "the model's result does not match the contract: " + faults);
}

}  // namespace waybill::mssql
