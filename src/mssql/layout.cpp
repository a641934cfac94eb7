#include "mssql/layout.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "core/digest.h"
#include "core/text_codec.h"
#include "core/unicode.h"
#include "mssql/sql.h"
#include "mssql/table_keys.h"

namespace waybill::mssql {
namespace {

constexpr size_t kMaxColumns = 1024;
constexpr std::string_view kLoadableTypes =
    "bit, the integers, decimal(p,s), money, real, float, date, smalldatetime, datetime, datetime2, "
    "datetimeoffset, time, uniqueidentifier, [n][var]char and [var]binary with a length, text, ntext, image, "
    "xml, sql_variant, hierarchyid, geometry and geography";

/// Babelfish miscounts surrogate pairs in a result's column names, which garbles the whole reply. Its
/// INSERT BULK understands neither `]]` nor `""`, and it takes `[@p1]` for the parameter of that name.
bool babelfishMisreads(std::string_view column) {
  const auto has = [&](char character) { return column.find(character) != std::string_view::npos; };
  const bool isParameter = column.size() > 2 && foldCase(column).starts_with("@p") &&
                           column.find_first_not_of("0123456789", 2) == std::string_view::npos;
  return isParameter || (has(']') && has('"')) ||
         std::ranges::any_of(column, [](unsigned char byte) { return byte >= 0xF0; });
}

class Planner {
 public:
  Planner(LinkPool& pool, Link& link, Layout& layout, Problems& problems)
      : pool_(pool), link_(link), layout_(layout), problems_(problems) {}

  void design(std::span<const ColumnRequest> requests, const TableDesign& design) {
    checkName(layout_.table.name, "table");
    if (requests.size() > kMaxColumns)
      refuse(fmt::format("would have more than {} columns; exclude some", kMaxColumns));
    for (const ColumnRequest& request : requests) {
      checkName(request.name, "column");
      accept(request.name, wantedType(request));
    }
    const TableKeys keys = planKeys(layout_, design, problems_);
    std::vector<CatalogColumn> columns;
    std::string definitions;
    for (const Layout::Staged& column : layout_.staged) {
      columns.push_back({.name = column.name, .type = column.target, .nullable = column.target.nullable});
      appendItem(definitions, fmt::format("  {} {}", quoteName(column.name), column.target.definition()),
                 ",\n");
    }
    layout_.plan.createStatement = fmt::format("CREATE TABLE {} (\n{}{}\n){}", quoteTable(layout_.table),
                                               definitions, keys.constraint, keys.indexStatement);
    layout_.plan.shape = shapeOf(columns, layout_.database);
    layout_.plan.notes.emplace_back(
        "The table is created in the publishing transaction, so it appears with all its rows. On SQL Server, "
        "tools that list the database's tables may wait for its commit.");
  }

  void match(const CatalogTable& table, std::span<const ColumnRequest> requests) {
    std::set<const CatalogColumn*> supplied;
    for (const ColumnRequest& request : requests) {
      const CatalogColumn* column = findNamed(table.columns, request.name, &CatalogColumn::name);
      if (column == nullptr) refuseMissing(request);
      supplied.insert(column);
      accept(column == nullptr ? request.name : column->name,
             column == nullptr ? std::nullopt : loadableType(*column, request),
             column != nullptr && column->computed);
      layout_.suppliesIdentity = layout_.suppliesIdentity || (column != nullptr && column->identity);
    }
    if (layout_.suppliesIdentity && !table.mayAlter) {
      refuse("needs the ALTER permission to keep the source's values in its identity column");
    }
    for (const CatalogColumn& column : table.columns) {
      if (!supplied.contains(&column)) planUnsupplied(column);
    }
    layout_.plan.shape = shapeOf(table.columns, layout_.database);
    for (const std::string& key : table.restrictingKeys) {
      layout_.plan.notes.push_back(
          fmt::format("Publication fails if the foreign key {} refers to a row that is replaced; disable it "
                      "for the load if so.",
                      key));
    }
    layout_.plan.compressesRows = table.compressed;
    layout_.plan.notes.push_back(describeReaders(table));
  }

  void describeColumns() {
    auto column = layout_.staged.begin();
    for (const bool accepted : accepted_) {
      std::optional<TargetColumn>& described = layout_.plan.columns.emplace_back();
      if (!accepted) continue;
      described = {column->name, column->target.definition(),
                   column->target.values(layout_.database.dialect)};
      ++column;
    }
  }

 private:
  void refuse(std::string_view what) {
    problems_.add(fmt::format("target {} {}", layout_.table.describe(), what));
  }

  bool canLoad(const SqlType& type) const {
    return type.base != Base::Variant || layout_.database.dialect != Dialect::Babelfish;
  }

  void checkName(const std::string& name, std::string_view what) {
    // Babelfish would store a longer name under another, and the next load would not find it.
    const bool tooLong = layout_.database.dialect == Dialect::Babelfish && what == "column"
                             ? name.size() > 63
                             : toUtf16(name).size() > 256;
    if (tooLong || name.find('\0') != std::string::npos || name.starts_with('#')) {
      refuse(fmt::format("cannot have the {} name {}; choose a shorter or plainer one (`rename`)", what,
                         quoteForMessage(name)));
    }
  }

  void accept(const std::string& name, std::optional<SqlType> type, bool computed = false) {
    if (layout_.database.dialect == Dialect::Babelfish && babelfishMisreads(name)) {
      refuse(fmt::format("cannot have the column name {} on Babelfish; choose a plainer one (`rename`)",
                         quoteForMessage(name)));
    }
    if (type && !canLoad(*type)) {
      refuse(fmt::format(
          "column {} is sql_variant, which Babelfish damages in a bulk load; use nvarchar(max)", name));
      type.reset();
    }
    if (type && type->usesCodePage() && !TextCodec::supports(type->codePage)) {
      refuse(fmt::format("column {} has the collation {}, whose code page is not known here", name,
                         type->collation));
      type.reset();
    }
    accepted_.push_back(type.has_value());
    if (type) layout_.staged.push_back({name, *type, computed});
    if (!type || !computed) return;
    layout_.plan.notes.push_back(
        fmt::format("Column {} is computed by the target, and must come out as the source has it.", name));
  }

  /// The source's own type, unless this server lacks its collation.
  std::optional<SqlType> nativeType(const ColumnRequest& request) {
    std::optional<SqlType> type = parseSqlType(request.nativeType, request.sourceType.nullable);
    if (type && !canLoad(*type)) return std::nullopt;
    if (!type || type->collation.empty() || pool_.codePageOf(link_, type->collation)) return type;
    layout_.plan.notes.push_back(fmt::format(
        "Column {} does not keep its collation {}, which this server lacks.", request.name, type->collation));
    return std::nullopt;
  }

  std::optional<SqlType> wantedType(const ColumnRequest& request) {
    std::optional<SqlType> type = request.declaredType.empty()
                                      ? nativeType(request).value_or(defaultSqlType(request.sourceType))
                                      : parseSqlType(request.declaredType, request.sourceType.nullable);
    if (!type) {
      problems_.add(fmt::format("column {}: `type` {} is not one that waybill loads: {}", request.name,
                                quoteForMessage(request.declaredType), kLoadableTypes));
      return std::nullopt;
    }
    if (type->usesCodePage()) {
      type->codePage = type->collation.empty() ? layout_.database.codePage
                                               : pool_.codePageOf(link_, type->collation).value_or(0);
    }
    return type->asStoredBy(layout_.database.dialect);
  }

  void refuseMissing(const ColumnRequest& request) {
    std::optional<SqlType> type = wantedType(request);
    if (!type) return;
    type->nullable = true;
    refuse(fmt::format(
        "has no column {}; exclude or rename it in the manifest, or add it:\n      ALTER TABLE {} ADD {} {};",
        request.name, quoteTable(layout_.table), quoteName(request.name), type->definition()));
  }

  std::optional<SqlType> loadableType(const CatalogColumn& column, const ColumnRequest& request) {
    std::string why;
    // Text hardly stands for what the target computes as a number or a time.
    const bool comparable =
        column.computed && column.type &&
        (!request.sourceType.isString() || column.type->values(layout_.database.dialect).isString());
    if (column.generated && !comparable) {
      why = "is filled by the server; exclude it";
    } else if (column.encrypted) {
      why = "is encrypted by clients, which waybill cannot do";
    } else if (!column.type) {
      why = fmt::format("is of type {}; waybill loads {}", column.typeName, kLoadableTypes);
    } else if (column.trimsPadding && !column.type->values(layout_.database.dialect).fixedLength) {
      why =
          "was created with ANSI_PADDING OFF, so it would lose trailing spaces or zeros; ALTER COLUMN turns "
          "that on";
    } else if (!request.declaredType.empty()) {
      const std::optional<SqlType> wanted = wantedType(request);
      if (!wanted) return std::nullopt;
      if (!wanted->sameBaseAndSize(*column.type) ||
          (!wanted->collation.empty() && wanted->codePage != column.type->codePage)) {
        why = fmt::format("is {}, but `type` says {}; alter the column, or remove `type`",
                          column.type->declaration(), wanted->declaration());
      }
    }
    if (why.empty()) return column.type;
    refuse(fmt::format("column {} {}", column.name, why));
    return std::nullopt;
  }

  void planUnsupplied(const CatalogColumn& column) {
    if (isLineageName(column.name) && !column.generated) {
      LineageColumn lineage{.name = column.name, .hasDefault = column.hasDefault};
      if (column.type) lineage.type = column.type->values(layout_.database.dialect);
      if (const auto value = planLineage(layout_.table, lineage, layout_.plan, problems_))
        layout_.lineage.push_back({column.name, column.type.value(), *value});
    } else if (column.nullable || column.hasDefault || column.identity || column.generated) {
      layout_.plan.notes.push_back(
          fmt::format("Column {} is not in the source, and takes its default.", column.name));
    } else {
      refuse(fmt::format("column {} is NOT NULL with no default, and the source does not supply it",
                         column.name));
    }
  }

  std::string describeReaders(const CatalogTable& table) const {
    if (layout_.truncates(table)) {
      return "Publication is TRUNCATE and INSERT in one transaction. All readers wait for its commit, and "
             "none fails.";
    }
    return fmt::format(
        "Publication is DELETE and INSERT in one transaction. {}",
        layout_.database.dialect == Dialect::Babelfish
            ? "Readers do not wait, and see the old rows until its commit."
            : "Locking readers and all writers wait for its commit; snapshot readers see the old rows.");
  }

  LinkPool& pool_;
  Link& link_;
  Layout& layout_;
  Problems& problems_;
  std::vector<bool> accepted_;  ///< For each request.
};

}  // namespace

std::string Layout::stagedNames() const {
  std::string names;
  for (const Staged& column : staged) appendItem(names, quoteName(column.name));
  return names;
}

std::vector<ColumnType> Layout::stagedValues() const {
  std::vector<ColumnType> types;
  types.reserve(staged.size());
  for (const Staged& column : staged) types.push_back(column.target.values(database.dialect));
  return types;
}

void checkTable(const TableName& name, const CatalogTable& table, Problems& problems) {
  for (const std::string& hazard : table.hazards)
    problems.add(fmt::format("target {} {}", name.describe(), hazard));
  std::string permissions;
  for (const std::string& permission : table.missingPermissions) appendItem(permissions, permission);
  if (!permissions.empty()) {
    problems.add(fmt::format("the SQL Server login lacks a permission: GRANT {} ON {}", permissions,
                             quoteTable(name)));
  }
}

std::string shapeOf(const std::vector<CatalogColumn>& columns, const DatabaseInfo& database) {
  std::string shape;
  for (const CatalogColumn& column : columns) {
    std::optional<SqlType> type = column.type;
    if (type && foldCase(type->collation) == foldCase(database.collation)) type->collation.clear();
    shape += fmt::format("{} {} {:d}{:d}{:d}{:d}\n", quoteName(column.name),
                         type ? type->declaration() : column.typeName, column.nullable, column.identity,
                         column.generated, column.trimsPadding);
  }
  return fingerprint(foldCase(shape));
}

std::vector<std::string> grantsToAskFor(LinkPool& pool, Link& link, const TableName& name, bool exists) {
  std::vector<std::string> grants;
  pool.holds("may load" + (exists ? "" : " and create in " + name.schema), [&] {
    grants = missingGrants(link, exists ? nullptr : &name);
    return grants.empty();
  });
  return grants;
}

Layout planLayout(LinkPool& pool, Link& link, const TableName& name, const std::optional<CatalogTable>& table,
                  std::span<const ColumnRequest> requests, const TableDesign& design, bool windowed,
                  Problems& problems) {
  const DatabaseInfo database = pool.database(link);
  Layout layout{.table = name, .database = database, .windowed = windowed};
  if (database.readOnly) problems.add("the target database is read-only");
  if (foldCase(name.schema) == kOwnSchema)
    problems.add("the schema waybill is for the journal and the stages; load into another");
  if (!design.partitionBy.empty())
    problems.add(
        "`partition_by` is not for a target in SQL Server; remove it, and create a partitioned table "
        "yourself");
  if (!design.engine.empty()) problems.add("`engine` is not for a target in SQL Server; remove it");
  for (const std::string& grant : grantsToAskFor(pool, link, name, table.has_value()))
    problems.add("the SQL Server login lacks a permission: " + grant);
  if (table) checkTable(name, *table, problems);
  if (requests.empty()) return layout;
  Planner planner(pool, link, layout, problems);
  table ? planner.match(*table, requests) : planner.design(requests, design);
  planner.describeColumns();
  return layout;
}

}  // namespace waybill::mssql
