#include "mariadb/statements/behaviour.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/text_list.h"
#include "core/unicode.h"
#include "mariadb/sql.h"
#include "mariadb/statements/lexer.h"
#include "mariadb/statements/source_catalog.h"

namespace waybill::mariadb {
namespace {

using binlog::ColumnDefault;
using binlog::Definition;
using binlog::Index;

std::vector<Token> tokensOf(std::string_view sql) {
  return tokenize(sql, {}, "utf8mb4", INT32_MAX).value_or(std::vector<Token>());
}

/// The catalog has `?` for what utf8mb3 lacks, and six digits of a FLOAT.
bool isExactDefault(const std::string& sql, const CatalogColumn& column) {
  const std::vector<Token> tokens = tokensOf(sql);
  if (tokens.empty() || sql.find('?') != std::string::npos || !isUtf8(sql)) return false;
  if (tokens[0].is("CURRENT_TIMESTAMP")) return tokens.size() <= 4 && tokens.back().is(")");
  const DataType& type = column.dataType.value();
  if (type.family == Family::Float && !type.scale) return sql == "0";
  const bool isLiteral =
      tokens.back().kind == Token::Kind::String || tokens.back().kind == Token::Kind::Number;
  return isLiteral && (tokens.size() == 1 || (tokens.size() == 2 && tokens[0].isOneOf("- B X")));
}

void readDefaults(Connection& connection, const TableName& table, Definition& definition) {
  constexpr std::string_view kOnUpdate = "on update ";
  for (const TextRow& row :
       connection.query("SELECT column_name, column_default, extra FROM information_schema.columns "
                        "WHERE table_schema = ? AND table_name = ?",
                        {table.schema, table.name})) {
    const CatalogColumn* const column =
        findNamed(definition.columns, row.text("column_name"), &CatalogColumn::name);
    if (column == nullptr) continue;
    ColumnDefault value{.unknown =
                            column->hasDefault && !isExactDefault(row.text("column_default"), *column)};
    if (column->hasDefault && !value.unknown) value.onInsert = row.text("column_default");
    const std::string extra = row.text("extra");
    if (const size_t at = extra.find(kOnUpdate); at != std::string::npos)
      value.onUpdate = extra.substr(at + kOnUpdate.size(), extra.find(')', at) + 1 - at - kOnUpdate.size());
    if (value != ColumnDefault{}) definition.defaults[column->name] = value;
  }
}

void readIndexes(Connection& connection, const TableName& table, Definition& definition) {
  for (const TextRow& row :
       connection.query("SELECT index_name, non_unique, column_name, sub_part, index_type FROM "
                        "information_schema.statistics WHERE table_schema = ? AND table_name = ? "
                        "ORDER BY CAST(index_name AS BINARY), seq_in_index",
                        {table.schema, table.name})) {
    std::vector<Index>& indexes = row.flag("non_unique") ? definition.otherIndexes : definition.uniqueKeys;
    const std::string type = row.text("index_type");
    if (indexes.empty() || indexes.back().name != row.text("index_name")) {
      indexes.push_back({.name = row.text("index_name"),
                         .hashed = type == "HASH",
                         .special = type == "FULLTEXT" || type == "SPATIAL"});
    }
    indexes.back().columns.push_back(row.text("column_name"));
    indexes.back().prefixes.push_back(row.number("sub_part"));
  }
}

std::string declarationOf(const Index& index, bool isUnique) {
  std::string parts;
  for (size_t i = 0; i < index.columns.size(); ++i) {
    const uint32_t prefix = index.prefixes.at(i);
    appendItem(parts, quoteName(index.columns[i]) + (prefix == 0 ? "" : fmt::format("({})", prefix)));
  }
  if (index.name == "PRIMARY") return fmt::format("PRIMARY KEY ({})", parts);
  return fmt::format("{}KEY {} ({}){}", isUnique ? "UNIQUE " : "", quoteName(index.name), parts,
                     index.hashed ? " USING HASH" : "");
}

}  // namespace

void readBehaviour(Connection& connection, const CatalogTable& table, Definition& definition) {
  readIndexes(connection, table.name, definition);
  readDefaults(connection, table.name, definition);
  definition.collation = connection
                             .queryRow(
                                 "SELECT MAX(table_collation) AS name FROM information_schema.tables "
                                 "WHERE table_schema = ? AND table_name = ?",
                                 {table.name.schema, table.name.name})
                             .text("name");
  const std::string create =
      connection.queryRow("SHOW CREATE TABLE " + quoteTable(table.name)).text("Create Table");
  definition.constrained = table.partitioned || std::ranges::any_of(tokensOf(create), [](const Token& token) {
                             return token.isOneOf("FOREIGN CHECK OVERLAPS PERIOD");
                           });
  definition.lacksTriggers = readNature(connection, table.name) == Nature::Plain;
}

bool hasHiddenLabels(const CatalogColumn& column) {
  const auto isAstral = [](const std::string& label) {
    return std::ranges::any_of(label, [](unsigned char byte) { return byte >= 0xF0; });
  };
  const std::vector<std::string>& labels = column.dataType.value().labels;
  return !labels.empty() &&
         (std::ranges::any_of(labels, isAstral) || column.dataType != parseDataType(column.declaredType));
}

std::string nativeDefinitionOf(const Definition& definition) {
  std::string items;
  for (const CatalogColumn& column : definition.columns) {
    if (column.generated || column.dataType != parseDataType(column.declaredType) || hasHiddenLabels(column))
      return "";
    appendItem(items, fmt::format("{} {} {}", quoteName(column.name), column.declaredType,
                                  column.nullable ? "NULL" : "NOT NULL"));
    if (const auto found = definition.defaults.find(column.name); found != definition.defaults.end()) {
      if (found->second.unknown && column.invisible) return "";
      if (!found->second.onInsert.empty()) items += " DEFAULT " + found->second.onInsert;
      if (!found->second.onUpdate.empty()) items += " ON UPDATE " + found->second.onUpdate;
    }
    if (column.autoIncrement) items += " AUTO_INCREMENT";
    if (column.invisible) items += " INVISIBLE";
  }
  for (const Index& key : definition.uniqueKeys) appendItem(items, declarationOf(key, true));
  for (const Index& index : definition.otherIndexes) {
    if (!index.special) appendItem(items, declarationOf(index, false));
  }
  return items;
}

}  // namespace waybill::mariadb
