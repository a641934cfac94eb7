#include "mariadb/layout.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "core/digest.h"
#include "core/unicode.h"
#include "mariadb/columnstore_types.h"
#include "mariadb/mirror_mark.h"
#include "mariadb/new_table.h"
#include "mariadb/own_names.h"
#include "ports/journal_row.h"

namespace waybill::mariadb {
namespace {

/// DDL is atomic from here on.
constexpr int kOldestVersion = 100609;

void checkGrants(const Grants& grants, std::initializer_list<std::string_view> privileges,
                 const TableName& table, Problems& problems) {
  if (const std::string grant = grants.missing(privileges, table); !grant.empty())
    problems.add("the MariaDB user lacks a privilege: " + grant);
}

void checkServer(const TargetSettings& server, Problems& problems) {
  if (server.version < kOldestVersion)
    problems.add("the target server is older than MariaDB 10.6.9; upgrade it");
  if (server.readOnly)
    problems.add("the target server has read_only on, as a replica does; load into its primary");
  if (server.galera)
    problems.add(
        "the target server is in a Galera cluster, which has none of the named locks that a load needs");
  if (!server.localInfile) {
    problems.add(
        "the target server refuses LOAD DATA LOCAL, by which waybill sends rows: SET GLOBAL local_infile = "
        "ON");
  }
  checkGrants(server.grants, {"SELECT", "INSERT", "UPDATE", "DELETE", "CREATE", "DROP", "ALTER"},
              {std::string(kOwnSchema)}, problems);
}

/// A type as far as it decides which values a column holds. Text that names no character set is utf8mb4.
DataType normalized(DataType type) {
  if (type.charset == "utf8mb4") type.charset.clear();
  return type;
}

class Planner {
 public:
  Planner(Connection& connection, Layout& layout, Problems& problems)
      : connection_(connection), layout_(layout), server_(*layout.server), problems_(problems) {}

  void checkDatabase() {
    if (layout_.columnStore) {
      checkGrants(server_.grants, {"SELECT", "INSERT", "CREATE", "DROP", "ALTER"}, {layout_.table.schema},
                  problems_);
    } else {
      checkGrants(server_.grants, {"CREATE", "INSERT"}, layout_.table, problems_);
    }
    const auto rows = connection_.query(
        "SELECT default_collation_name AS name FROM information_schema.schemata WHERE schema_name = ?",
        {layout_.table.schema});
    if (rows.empty()) {
      refuse(fmt::format(
          "is in a database that does not exist, or that the user may not see: CREATE DATABASE {}",
          quoteName(layout_.table.schema)));
    } else if (rows[0].text("name").starts_with("utf8mb4_")) {
      layout_.collation = rows[0].text("name");
    }
  }

  void design(std::span<const ColumnRequest> requests, const TableDesign& design) {
    designTable(layout_, requests, design, problems_);
    std::vector<CatalogColumn> columns;
    for (LoadedColumn& column : layout_.columns) {
      accept(column);
      columns.push_back({.name = column.name, .dataType = column.type, .nullable = column.values.nullable});
    }
    layout_.plan.columns.resize(requests.size());
    layout_.plan.shape = shapeOf(columns, layout_.columnStore);
    layout_.plan.createStatement =
        fmt::format("CREATE TABLE {} {}", quoteTable(layout_.table), layout_.definition);
    note("The table is filled under another name and then renamed, so it appears with all its rows.");
  }

  void match(const CatalogTable& table, std::span<const ColumnRequest> requests) {
    const std::optional<MirrorMark> mark = MirrorMark::of(table.comment);
    layout_.isGeneration = mark && mark->generation == table.name.name;
    std::set<const CatalogColumn*> supplied;
    for (const ColumnRequest& request : requests) {
      const CatalogColumn* column = findNamed(table.columns, request.name, &CatalogColumn::name);
      supplied.insert(column);
      if (column == nullptr) refuseMissing(request);
      if (column == nullptr || !isLoadable(*column, request)) {
        layout_.plan.columns.emplace_back();
        continue;
      }
      accept(layout_.columns.emplace_back(LoadedColumn{column->name, column->declaredType,
                                                       column->dataType.value(), column->values.value(),
                                                       column->generated}));
    }
    if (layout_.isGeneration) followMark(*mark, table);
    for (const CatalogColumn& column : table.columns) {
      if (supplied.contains(&column) || column.generated) continue;
      if (isLineageName(column.name)) {
        if (const auto value = planLineage(layout_.table, {column.name, column.values, column.hasDefault},
                                           layout_.plan, problems_))
          layout_.lineage.emplace_back(column.name, *value);
      } else if (column.nullable || column.hasDefault || column.autoIncrement) {
        note(fmt::format("Column {} is not in the source, and takes its default.", column.name));
      } else {
        refuse(fmt::format("column {} is NOT NULL with no default, and the source does not supply it",
                           column.name));
      }
    }
    if (!layout_.columns.empty() && std::ranges::all_of(layout_.columns, &LoadedColumn::generated))
      refuse("computes every column that the source supplies; supply those that it computes them from");
    layout_.plan.shape = shapeOf(table.columns, layout_.columnStore);
    note(
        "Publication is DELETE and INSERT in one transaction. Readers do not wait, and see the old rows "
        "until "
        "its commit; writers wait.");
    if (!layout_.columnStore && !server_.grants.allow("PROCESS", {})) {
      note("Without the PROCESS privilege, rows that foreign keys refer to cannot be replaced.");
    }
  }

 private:
  void refuse(std::string_view what) {
    problems_.add(fmt::format("target {} {}", layout_.table.describe(), what));
  }
  void note(std::string text) { layout_.plan.notes.push_back(std::move(text)); }

  void accept(LoadedColumn& column) {
    if (column.generated)
      note(fmt::format("Column {} is computed by the target, and must come out as the source has it.",
                       column.name));
    if (const std::string& name = column.type.charset;
        column.values.kind == Kind::Text && !name.empty() && !name.starts_with("utf8")) {
      std::shared_ptr<const Charset>& charset = charsets_[name];
      if (!charset) charset = std::make_shared<const Charset>(connection_.charset(name));
      column.charset = charset;
    }
    if (layout_.columnStore) {
      column.destination =
          layout_.definition.empty() ? Destination::ColumnStore : Destination::NewColumnStore;
      column.values = columnStoreValues(column.type, column.values);
    }
    layout_.plan.columns.emplace_back(TargetColumn{column.name, column.fullDeclaration(), column.values});
  }

  void followMark(const MirrorMark& mark, const CatalogTable& table) {
    for (LoadedColumn& column : layout_.columns) column.keepsEmptyStrings = mark.keepsEmptyStrings;
    if (!mark.hasHash) return;
    std::vector<LoadedColumn> hashed = mark.key.empty() ? layout_.columns : std::vector<LoadedColumn>{};
    for (const size_t position : mark.key) {
      if (const auto* column =
              findNamed(layout_.columns, table.columns.at(position).name, &LoadedColumn::name))
        hashed.push_back(*column);
    }
    const auto hashes = hashExpressions(hashed);
    for (size_t i = 0; i < hashes.size(); ++i) layout_.computed.emplace_back(kHashColumns[i], hashes[i]);
  }

  void refuseMissing(const ColumnRequest& request) {
    std::optional<LoadedColumn> column = wantedColumn(request, layout_, problems_);
    if (!column) return;
    column->values.nullable = true;
    refuse(fmt::format(
        "has no column {}; exclude or rename it in the manifest, or add it:\n      ALTER TABLE {} ADD {};",
        request.name, quoteTable(layout_.table), column->definition()));
  }

  bool isLoadable(const CatalogColumn& column, const ColumnRequest& request) {
    std::string why;
    if (!column.dataType) {
      why = fmt::format("is of type {}, which waybill does not load", column.declaredType);
    } else if (!request.declaredType.empty()) {
      std::optional<LoadedColumn> wanted = wantedColumn(request, layout_, problems_);
      if (!wanted) return false;
      if (wanted->type.charset.empty()) wanted->type.charset = column.dataType->charset;
      if (wanted->type != *column.dataType) {
        why = fmt::format("is {}, but `type` says {}; alter the column, or remove `type`",
                          column.declaredType, wanted->declaration);
      }
    }
    if (!why.empty()) refuse(fmt::format("column {} {}", column.name, why));
    return why.empty();
  }

  Connection& connection_;
  Layout& layout_;
  const TargetSettings& server_;
  Problems& problems_;
  std::map<std::string, std::shared_ptr<const Charset>> charsets_;
};

}  // namespace

std::string Layout::tableOptions(bool forColumnStore) const {
  return fmt::format("ENGINE={} DEFAULT CHARSET=utf8mb4 COLLATE={}",
                     forColumnStore ? "ColumnStore" : "InnoDB ROW_FORMAT=DYNAMIC", collation);
}

TableName Layout::newTable(const std::string& runKey) const {
  return columnStore ? newTableBeside(table, runKey) : newTableOf(runKey);
}

void checkTable(Connection& connection, const TargetSettings& server, const CatalogTable& table,
                Problems& problems) {
  const auto refuse = [&](std::string_view what) {
    problems.add(fmt::format("target {} {}", table.name.describe(), what));
  };
  if (table.isView || table.isSequence)
    return refuse(fmt::format("is a {}; load into a table", table.isView ? "view" : "sequence"));
  if (const auto mark = MirrorMark::of(table.comment); mark && mark->belongsTo(table.name))
    refuse("is a mirror, which only `waybill replicate` may change; load into another table, or drop it");
  if (table.engine != "InnoDB" && !isColumnStore(table.engine)) {
    refuse(
        fmt::format("has the engine {}, in which waybill cannot replace rows atomically: ALTER TABLE {} "
                    "ENGINE=InnoDB",
                    table.engine, quoteTable(table.name)));
  }
  for (const CatalogColumn& column : table.columns) {
    if (isColumnStore(table.engine) && column.dataType && !columnStoreLoads(*column.dataType)) {
      refuse(fmt::format(
          "has the column {} of type {}, with which ColumnStore cannot load rows in a transaction; "
          "use decimals of at most 18 digits, or an InnoDB table",
          column.name, column.declaredType));
    }
  }
  if (table.systemVersioned) {
    refuse(
        "has system versioning, and its history would show a moment without the rows; load into a table "
        "without it");
  }
  for (const TextRow& trigger : connection.query(
           "SELECT trigger_name AS name, event_manipulation AS event FROM information_schema.triggers "
           "WHERE event_object_schema = ? AND event_object_table = ? AND event_manipulation <> 'UPDATE'",
           {table.name.schema, table.name.name})) {
    refuse(
        fmt::format("has the {} trigger {}, which could change the rows or other tables; drop it, or load "
                    "into another table",
                    trigger.text("event"), trigger.text("name")));
  }
  checkGrants(server.grants, {"SELECT", "INSERT", "DELETE"}, table.name, problems);
}

std::string shapeOf(const std::vector<CatalogColumn>& columns, bool columnStore) {
  std::string shape = columnStore ? "ColumnStore" : "InnoDB";
  for (const CatalogColumn& column : columns) {
    shape += fmt::format("\n{} {:d}{:d}{:d} ", quoteName(foldCase(column.name)), column.nullable,
                         column.autoIncrement, column.generated);
    if (!column.dataType) {
      shape += column.declaredType;
      continue;
    }
    const DataType type = normalized(*column.dataType);
    shape += fmt::format("{} {} {} {:d} {}", static_cast<int>(type.family), type.length,
                         type.scale.value_or(-1), type.isUnsigned, type.charset);
    for (const std::string& label : type.labels) shape += quoteText(label) + ",";
  }
  return fingerprint(shape);
}

Layout planLayout(Connection& connection, const TargetSettings& server, const TableName& name,
                  const std::optional<CatalogTable>& table, std::span<const ColumnRequest> requests,
                  const TableDesign& design, Problems& problems) {
  Layout layout{.table = name,
                .server = &server,
                .collation = server.utf8Collation,
                .columnStore = isColumnStore(table ? table->engine : design.engine)};
  Planner planner(connection, layout, problems);
  checkServer(server, problems);
  if (name.schema == kOwnSchema)
    problems.add("the database waybill is for the journal and the stages; load into another");
  table ? checkTable(connection, server, *table, problems) : planner.checkDatabase();
  // Without a privilege on the table, the user may see only some of its columns.
  if (requests.empty() || (table && !server.grants.allow("SELECT", name))) {
    layout.plan.columns.resize(requests.size());
    return layout;
  }
  table ? planner.match(*table, requests) : planner.design(requests, design);
  if (!server.flushesAtCommit) {
    layout.plan.notes.emplace_back(
        "The server does not write commits to disk at once (innodb_flush_log_at_trx_commit), so a crash soon "
        "after the load may undo it, together with its receipt.");
  }
  return layout;
}

}  // namespace waybill::mariadb
