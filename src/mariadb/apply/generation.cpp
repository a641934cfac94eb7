#include "mariadb/apply/generation.h"

#include <fmt/core.h>

#include <algorithm>
#include <sstream>

#include "core/text_list.h"
#include "core/unicode.h"
#include "mariadb/columnstore_types.h"
#include "mariadb/journal_tables.h"
#include "ports/changes.h"

namespace waybill::mariadb {
namespace {

constexpr std::chrono::seconds kDropPatience{1};

bool isHidden(const LoadedColumn& column) {
  return column.name.starts_with(kHiddenPrefix);
}

std::optional<TextRow> catalogRow(Connection& connection, const TableName& name) {
  std::vector<TextRow> rows = connection.query(
      "SELECT table_type, engine, table_comment FROM information_schema.tables WHERE table_schema = ? AND "
      "table_name = ?",
      {name.schema, name.name});
  return rows.empty() ? std::nullopt : std::optional(std::move(rows[0]));
}

/// Also finds out what the engine does with empty text, and that it can join InnoDB's tables.
void createBatchTable(Link& link, Generation& generation) {
  const std::string table = generation.batchTable();
  link->execute(fmt::format("CREATE TABLE {} (batch bigint, probe varchar(20)) ENGINE=ColumnStore", table));
  link->execute(fmt::format("INSERT INTO {} VALUES (0, '')", table));
  generation.mark.keepsEmptyStrings = !link->queryRow("SELECT probe FROM " + table).isNull("probe");
  try {
    link->query(fmt::format("SELECT COUNT(*) FROM {} AS b JOIN waybill.checkpoints AS c ON c.batch = b.batch",
                            table));
  } catch (const ServerError& error) {
    if (error.kind() != ErrorKind::Failed) throw;
    throw Error(ErrorKind::Usage,
                fmt::format("ColumnStore cannot join InnoDB tables, by which a mirror gets its changes; set "
                            "CrossEngineSupport to a user who may read the database waybill, or use --engine "
                            "InnoDB. {}",
                            error.what()));
  }
}

/// Stands for `nativeDefinition` and for all that decides what a statement does to the table, which its plain
/// indexes do not.
std::string behaviourOf(Connection& connection, const TableName& table, const std::string& nativeDefinition) {
  std::istringstream lines(
      connection.queryRow("SHOW CREATE TABLE " + quoteTable(table)).text("Create Table"));
  std::string text = nativeDefinition;
  for (std::string line; std::getline(lines, line);) {
    if (line.ends_with(',')) line.pop_back();
    if (line.starts_with("  ") && !line.starts_with("  KEY ")) text += "\n" + line;
  }
  return fingerprint(text);
}

/// False if it is in use.
bool dropIfFree(Link& link, std::string_view kind, const TableName& name) {
  try {
    link->execute(fmt::format("DROP {} IF EXISTS {}", kind, quoteTable(name)));
  } catch (const ServerError& error) {
    if (error.kind() != ErrorKind::LockTimeout) throw;
    return false;
  }
  return true;
}

void forgetLoads(Link& link, const TableName& target) {
  if (!journalTablesExist(*link)) return;
  for (const TextRow& run :
       link->query("SELECT run_key FROM waybill.runs WHERE target_schema = ? AND target_table LIKE ?",
                   {target.schema, mirrorPrefix(target) + "%"})) {
    const std::string key = run.text("run_key");
    const auto drop = [&](const std::string& name) { return dropIfFree(link, "TABLE", ownTable(name)); };
    if (!std::ranges::all_of(ownTablesNamed(*link, stagePrefix(key)), drop)) continue;
    link->execute("DELETE FROM waybill.receipts WHERE run_key = ?", {key});
    link->execute("DELETE FROM waybill.runs WHERE run_key = ?", {key});
  }
}

}  // namespace

std::optional<TableName> tableBehind(Connection& connection, const TableName& target) {
  const std::vector<TextRow> rows = connection.query(
      "SELECT REGEXP_SUBSTR(view_definition, ?) AS name FROM information_schema.views WHERE table_schema = ? "
      "AND table_name = ?",
      {fmt::format("{}(?=`$)", kMirrorNamePattern), target.schema, target.name});
  if (rows.empty() || !rows[0].text("name").starts_with(mirrorPrefix(target))) return std::nullopt;
  return TableName{target.schema, rows[0].text("name")};
}

Sighting lookAt(Connection& connection, const TableName& target) {
  std::optional<TextRow> row = catalogRow(connection, target);
  if (!row) return {};
  TableName rows = target;
  const bool isView = row->text("table_type") == "VIEW";
  if (isView) {
    const std::optional<TableName> behind = tableBehind(connection, target);
    if (!behind) return {.exists = true};
    rows = *behind;
    row = catalogRow(connection, rows);
    if (!row) return {.exists = true, .isOurs = true};
  }
  const std::optional<MirrorMark> mark = MirrorMark::of(row->text("table_comment"));
  const bool hasEngine = isView ? isColumnStore(row->text("engine")) : row->text("engine") == "InnoDB";
  if (!mark || !mark->belongsTo(target) || !hasEngine) return {.exists = true};
  return {true, true, Generation{*mark, rows, isView}};
}

bool behavesAs(Connection& connection, const Generation& generation, const std::string& nativeDefinition) {
  const TableName& table = generation.rows;
  return !generation.mark.definition.empty() &&
         generation.mark.definition == behaviourOf(connection, table, nativeDefinition) &&
         connection
             .query(
                 "SELECT 1 FROM information_schema.triggers WHERE event_object_schema = ? AND "
                 "event_object_table = ?",
                 {table.schema, table.name})
             .empty();
}

void refuseStranger(const Sighting& sighting, const TableName& target, Problems& problems) {
  if (!sighting.exists || sighting.isOurs) return;
  problems.add(fmt::format(
      "target {} exists, and is not a mirror that waybill made; drop or rename it, or choose another target",
      target.describe()));
}

GenerationPlan::GenerationPlan(Connection& connection, const TargetSettings& server, const TableName& target,
                               std::span<const ColumnRequest> requests, TableDesign design,
                               Problems& problems)
    : partitionBy_(design.partitionBy) {
  const Sighting sighting = lookAt(connection, target);
  refuseStranger(sighting, target, problems);
  if (design.engine.empty() &&
      (sighting.generation ? sighting.generation->columnStore : server.hasColumnStore))
    design.engine = "ColumnStore";
  layout_ = planLayout(connection, server, target, std::nullopt, requests, design, problems);
  const std::string grant =
      layout_.columnStore
          ? server.grants.missing({"DELETE", "CREATE VIEW", "SHOW VIEW"}, {target.schema})
          : server.grants.missing({"SELECT", "INSERT", "UPDATE", "DELETE", "CREATE", "DROP", "ALTER"},
                                  {target.schema});
  if (!grant.empty()) problems.add("the MariaDB user lacks a privilege: " + grant);
  checkColumns(problems);

  if (layout_.columnStore) {
    chooseHash(design);
  } else if (!design.nativeDefinition.empty() && design.orderBy.empty() && design.partitionBy.empty()) {
    nativeDefinition_ = design.nativeDefinition;
  }
  TargetPlan& plan = layout_.plan;
  MirrorMark shown = mark_;
  shown.generation = mirrorPrefix(target) + "ID";
  const TableName rows = layout_.columnStore ? TableName{target.schema, shown.generation} : target;
  plan.createStatement = createTable(rows, shown);
  if (layout_.columnStore) {
    plan.createStatement += ";\n" + createView(target, rows);
    plan.notes.emplace_back("The mirror is a view of a ColumnStore table; --engine InnoDB makes it a table.");
  }
  if (design.key.empty())
    plan.notes.emplace_back("There is no key, so a batch that updates or deletes scans the mirror twice.");
}

void GenerationPlan::checkColumns(Problems& problems) const {
  for (const LoadedColumn& column : layout_.columns) {
    if (layout_.columnStore && column.type.family == Family::Timestamp) {
      problems.add(fmt::format(
          "column {}: a ColumnStore mirror cannot have the `type` timestamp; use datetime", column.name));
    }
  }
}

/// The engine joins integers exactly, text by its collation, and blobs not at all.
void GenerationPlan::chooseHash(const TableDesign& design) {
  mark_.hasHash = design.key.empty();
  for (const std::string& name : design.key) {
    const LoadedColumn* column = findNamed(layout_.columns, name, &LoadedColumn::name);
    if (column == nullptr) continue;
    mark_.key.push_back(column - layout_.columns.data());
    mark_.hasHash = mark_.hasHash || column->type.family != Family::Integer || column->values.nullable;
  }
}

std::string GenerationPlan::createTable(const TableName& name, const MirrorMark& mark) const {
  std::string items;
  const auto add = [&](const std::string& item) { appendItem(items, item, ",\n  "); };
  for (const LoadedColumn& column : layout_.columns) {
    // The server wants a default for an invisible column.
    const std::string_view hiding =
        column.values.isString() ? " INVISIBLE DEFAULT ''" : " INVISIBLE DEFAULT 0";
    add(column.definition().append(isHidden(column) && !layout_.columnStore ? hiding : ""));
  }
  for (const std::string& index : layout_.indexes) add(index);
  for (size_t i = 0; mark.hasHash && i < kHashColumns.size(); ++i)
    add(quoteName(kHashColumns[i]) + " bigint");
  return fmt::format("CREATE TABLE {} (\n  {}\n) {} COMMENT={}{}", quoteTable(name),
                     nativeDefinition_.empty() ? items : nativeDefinition_,
                     layout_.tableOptions(layout_.columnStore), quoteText(mark.text()),
                     partitionBy_.empty() ? "" : fmt::format("\nPARTITION BY {}\n", partitionBy_));
}

std::string GenerationPlan::createView(const TableName& name, const TableName& rows) const {
  std::vector<LoadedColumn> shown = layout_.columns;
  std::erase_if(shown, isHidden);
  return fmt::format("CREATE ALGORITHM=MERGE VIEW {} AS SELECT {} FROM {}", quoteTable(name),
                     quotedNames(shown), quoteTable(rows));
}

Generation GenerationPlan::create(Link& link) const {
  Generation generation{mark_, {layout_.table.schema, newMirrorName(layout_.table)}, layout_.columnStore};
  generation.mark.generation = generation.rows.name;
  if (generation.columnStore) createBatchTable(link, generation);
  link->execute("SET SESSION explicit_defaults_for_timestamp = 1");
  link->execute(createTable(generation.rows, generation.mark));
  if (nativeDefinition_.empty()) return generation;
  generation.mark.definition = behaviourOf(*link, generation.rows, nativeDefinition_);
  link->execute(fmt::format("ALTER TABLE {} COMMENT={}", quoteTable(generation.rows),
                            quoteText(generation.mark.text())));
  return generation;
}

void GenerationPlan::show(Link& link, const Generation& generation, bool replaces) const {
  const TableName& target = layout_.table;
  TableName shown = generation.rows;
  if (generation.columnStore) {
    shown.name = newMirrorName(target);
    link->execute(createView(shown, generation.rows));
  } else {
    // A snapshot from before the load would find the table empty. Once that is rebuilt, it gets error 1412.
    const std::optional<CatalogTable> table = findTable(*link, shown);
    link.allow(link.lockTimeout(), table ? table->estimatedRows : 0);
    link->execute(fmt::format("ALTER TABLE {} FORCE", quoteTable(shown)));
  }
  const std::string retire =
      fmt::format("{} TO {}, ", quoteTable(target), quoteTable({target.schema, newMirrorName(target)}));
  link->execute(
      fmt::format("RENAME TABLE {}{} TO {}", replaces ? retire : "", quoteTable(shown), quoteTable(target)));
}

void dropLeftovers(Link& link, const TableName& target, const std::string& kept) {
  link->setLockWait(kDropPatience);
  const std::string prefix = mirrorPrefix(target);
  for (const std::string& schema : {target.schema, std::string(kOwnSchema)}) {
    for (const TextRow& row : link->query(
             "SELECT table_name, table_type FROM information_schema.tables WHERE table_schema = ? AND "
             "table_name LIKE ?",
             {schema, prefix + "%"})) {
      const std::string name = row.text("table_name");
      if (name.starts_with(prefix) && (kept.empty() || !name.starts_with(kept)))
        dropIfFree(link, row.text("table_type") == "VIEW" ? "VIEW" : "TABLE", {schema, name});
    }
  }
  forgetLoads(link, target);
}

}  // namespace waybill::mariadb
