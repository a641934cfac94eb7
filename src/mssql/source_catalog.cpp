#include "mssql/source_catalog.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <utility>

#include "core/unicode.h"
#include "mssql/row_decoder.h"
#include "mssql/sql.h"
#include "mssql/tds/collation.h"

namespace waybill::mssql {
namespace {

constexpr std::string_view kObject =
    "SELECT OBJECTPROPERTY(@p2, 'IsView') AS [is_view], OBJECT_DEFINITION(@p2) AS [definition], (SELECT "
    "[is_memory_optimized] FROM sys.tables WHERE [object_id] = @p2) AS [in_memory], HAS_PERMS_BY_NAME(@p1, "
    "'OBJECT', 'SELECT') AS [may_select]";

/// Only B-trees and hash indexes have key columns.
constexpr std::string_view kIndexColumns =
    "SELECT i.[index_id], i.[type], i.[is_primary_key], i.[is_unique], i.[is_unique_constraint], "
    "k.[column_id] FROM sys.indexes i JOIN sys.index_columns k ON k.[object_id] = i.[object_id] AND "
    "k.[index_id] = i.[index_id] WHERE i.[object_id] = @p2 AND k.[object_id] = @p2 AND i.[type] IN (1, 2, 7) "
    "AND i.[has_filter] = 0 AND i.[is_disabled] = 0 AND i.[is_hypothetical] = 0 AND k.[key_ordinal] > 0 AND "
    "k.[is_included_column] = 0 ORDER BY i.[index_id], k.[key_ordinal]";

struct Index {
  std::vector<std::string> columns;
  bool clustered = false;
  bool primary = false;
  bool unique = true;  ///< And none of its columns takes NULL.
};

void chooseKeys(const std::vector<TextRow>& rows, Dialect dialect, SourceEntry& entry) {
  std::map<int64_t, Index> indexes;
  for (const TextRow& row : rows) {
    Index& index = indexes[row.number("index_id")];
    const auto column = std::ranges::find(entry.columns, row.number("column_id"), &CatalogColumn::id);
    const bool known = column != entry.columns.end();
    if (known) index.columns.push_back(column->name);
    index.clustered = row.number("type") == 1;
    index.primary = row.flag("is_primary_key");
    // Babelfish does not tell that an index has a filter. A constraint never has one.
    const bool coversAllRows =
        dialect == Dialect::SqlServer || index.primary || row.flag("is_unique_constraint");
    index.unique = index.unique && row.flag("is_unique") && coversAllRows && known && !column->nullable;
  }
  TableDesign& design = entry.design;
  for (const auto& [id, index] : indexes) {
    if (index.clustered) design.orderBy = index.columns;
    if (index.unique && (index.primary || !design.keyIsUnique)) {
      design.key = index.columns;
      design.keyIsUnique = true;
    }
  }
  if (design.key.empty()) design.key = design.orderBy;
  // Babelfish has only heaps, and reads a range of their key well.
  const std::vector<std::string>& order = dialect == Dialect::Babelfish ? design.key : design.orderBy;
  if (!order.empty()) entry.leadingColumn = order.front();
  if (design.keyIsUnique && design.orderBy == design.key) design.orderBy.clear();
}

/// The catalog can be out of date about a view, and Babelfish's has names in lower case. So these come from
/// a result's columns, and only what those do not tell from `listed`.
std::vector<CatalogColumn> describeResult(Link& link, const SourceEntry& entry,
                                          const std::vector<CatalogColumn>& listed,
                                          const DatabaseInfo& database) {
  const std::vector<tds::ColumnInfo> result = link.connection().describe(entry.relation.select("TOP 0 *"));
  std::vector<CatalogColumn> columns;
  for (const tds::ColumnInfo& wire : result) {
    const CatalogColumn* known = entry.isTable() && listed.size() == result.size()
                                     ? &listed[columns.size()]
                                     : findNamed(listed, wire.name, &CatalogColumn::name);
    CatalogColumn& column = columns.emplace_back(known == nullptr ? CatalogColumn{} : *known);
    const std::optional<SqlType> listedType = std::exchange(column.type, sqlTypeOfWire(wire.type));
    column.name = wire.name;
    column.typeName = wire.type.udtName;
    if (!entry.isTable() || known == nullptr)
      column.nullable = wire.nullable() || database.dialect == Dialect::Babelfish;
    if (!column.type) continue;
    SqlType& type = *column.type = column.type->asStoredBy(database.dialect);
    type.nullable = column.nullable;
    if (listedType && listedType->sameBaseAndSize(type)) type.base = listedType->base;  // decimal or numeric
    if (!type.usesCodePage() && !type.isUnicode()) continue;
    if (type.usesCodePage()) type.codePage = tds::codePageOf(wire.type.collation);
    if (listedType && listedType->codePage == type.codePage) {
      type.collation = listedType->collation;
    } else if (wire.type.collation == link.connection().server().collation) {
      type.collation = database.collation;
    }
  }
  return columns;
}

}  // namespace

std::optional<SourceEntry> describeTable(Link& link, const TableName& name, const DatabaseInfo& database) {
  const Results results = queryObject(link, name, {kObject, kColumnsOfObject, kIndexColumns});
  if (results.size() == 1) return std::nullopt;
  const TextRow& object = results.at(1).at(0);
  if (!object.flag("is_view") && object.isNull("in_memory")) return std::nullopt;

  SourceEntry entry{.kind = object.flag("is_view")     ? SourceEntry::Kind::View
                            : object.flag("in_memory") ? SourceEntry::Kind::MemoryOptimizedTable
                                                       : SourceEntry::Kind::Table,
                    .id = static_cast<int32_t>(results[0].at(0).number("id")),
                    .relation = {.from = quoteTable(name)},
                    .columns = columnsFrom(results.at(2), database.dialect),
                    .definition = object.text("definition")};
  if (!entry.isTable() || database.dialect == Dialect::Babelfish) {
    entry.columns = describeResult(link, entry, entry.columns, database);
  } else {
    entry.maySelect = object.flag("may_select");
  }
  chooseKeys(results.at(3), database.dialect, entry);
  return entry;
}

SourceEntry describeQuery(Link& link, const std::string& query, const DatabaseInfo& database) {
  SourceEntry entry{.relation = relationOfQuery(query), .definition = query};
  entry.columns = describeResult(link, entry, {}, database);
  return entry;
}

std::vector<TableName> listTables(Link& link, const std::string& schema) {
  std::vector<TableName> tables;
  if (foldCase(schema) == kOwnSchema) return tables;
  for (const TextRow& row : link.query(
           "SELECT CAST(name AS nvarchar(128)) AS name FROM sys.tables WHERE schema_id = SCHEMA_ID(@p1) AND "
           "is_ms_shipped = 0 AND is_external = 0",
           {text(schema)})) {
    tables.push_back({schema, row.text("name")});
  }
  std::ranges::sort(tables, {}, &TableName::name);
  return tables;
}

std::vector<ForeignKey> listForeignKeys(Link& link, const std::string& schema) {
  std::vector<ForeignKey> keys;
  for (const TextRow& row :
       link.query("SELECT CAST(OBJECT_SCHEMA_NAME(parent_object_id) AS nvarchar(128)) AS from_schema, "
                  "CAST(OBJECT_NAME(parent_object_id) AS nvarchar(128)) AS from_name, "
                  "CAST(OBJECT_SCHEMA_NAME(referenced_object_id) AS nvarchar(128)) AS to_schema, "
                  "CAST(OBJECT_NAME(referenced_object_id) AS nvarchar(128)) AS to_name FROM sys.foreign_keys "
                  "WITH (NOLOCK) WHERE is_disabled = 0 AND schema_id = SCHEMA_ID(@p1)",
                  {text(schema)})) {
    keys.push_back(
        {{row.text("from_schema"), row.text("from_name")}, {row.text("to_schema"), row.text("to_name")}});
  }
  return keys;
}

}  // namespace waybill::mssql
