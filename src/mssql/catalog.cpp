#include "mssql/catalog.h"

#include <fmt/core.h>

#include "mssql/sql.h"

namespace waybill::mssql {
namespace {

// Statements that every load sends have their columns in brackets. Babelfish then parses them a third faster
// in a new session, where each bare name that is also a keyword costs it a search of its grammar.

/// Babelfish's OBJECT_ID cannot read every quoted name, and its sys.tables shortens long ones.
constexpr std::string_view kFindObject =
    "SET @p2 = OBJECT_ID(@p1); IF @p2 IS NULL SET @p2 = (SELECT [object_id] FROM sys.tables WHERE "
    "[schema_id] = SCHEMA_ID(@p3) AND [name] = @p4)";

constexpr std::string_view kTable =
    "SELECT [is_memory_optimized], [temporal_type], [is_replicated], [is_published], [is_merge_published], "
    "[is_tracked_by_cdc], HAS_PERMS_BY_NAME(@p1, 'OBJECT', 'SELECT') AS [may_select], HAS_PERMS_BY_NAME(@p1, "
    "'OBJECT', 'INSERT') AS [may_insert], HAS_PERMS_BY_NAME(@p1, 'OBJECT', 'DELETE') AS [may_delete], "
    "HAS_PERMS_BY_NAME(@p1, 'OBJECT', 'ALTER') AS [may_alter], OBJECT_ID(@p1) AS [named] FROM sys.tables "
    "WHERE [object_id] = @p2";

// NOLOCK keeps these scans from waiting for another run that is creating its own target. Our table's
// triggers and keys cannot be changing when it counts, since publication holds its lock.

/// Where the server does not tell a trigger's events, it is taken to fire on ours.
constexpr std::string_view kTriggers =
    "SELECT CAST([name] AS nvarchar(128)) AS [name], OBJECTPROPERTY([object_id], 'ExecIsInsertTrigger') AS "
    "[on_insert], OBJECTPROPERTY([object_id], 'ExecIsDeleteTrigger') AS [on_delete] FROM sys.triggers WITH "
    "(NOLOCK) WHERE [parent_id] = @p2 AND [is_disabled] = 0";

constexpr std::string_view kIncomingKeys =
    "SELECT CAST([name] AS nvarchar(128)) AS [name], [delete_referential_action], [is_disabled] FROM "
    "sys.foreign_keys WITH (NOLOCK) WHERE [referenced_object_id] = @p2";

constexpr std::string_view kSqlServerFeatures =
    "SELECT OBJECTPROPERTY(@p2, 'TableHasForeignRef') AS is_referenced, (SELECT COUNT(*) FROM "
    "sys.security_predicates WHERE target_object_id = @p2) AS predicates, (SELECT COUNT(*) FROM "
    "sys.change_tracking_tables WHERE object_id = @p2) AS tracked, (SELECT MAX(p.data_compression) FROM "
    "sys.partitions p WHERE p.object_id = @p2) AS compressed, (SELECT SUM(p.rows) FROM sys.partitions p "
    "WHERE p.object_id = @p2 AND p.index_id <= 1) AS row_count";

/// Gives no result to a login that could not see them.
constexpr std::string_view kBoundViews =
    "IF HAS_PERMS_BY_NAME('sys.sql_expression_dependencies', 'OBJECT', 'SELECT') * "
    "HAS_PERMS_BY_NAME(QUOTENAME(DB_NAME()), 'DATABASE', 'VIEW DEFINITION') = 1 SELECT COUNT(*) AS views "
    "FROM "
    "sys.sql_expression_dependencies WHERE referenced_id = @p2 AND referencing_id <> @p2 AND "
    "is_schema_bound_reference = 1";

Parameters parametersToFind(const TableName& name) {
  return {text(quoteTable(name)), integer(0), text(name.schema), text(name.name)};
}

/// NULL means that the server cannot tell; then the statement itself will.
bool isDenied(const TextRow& row, std::string_view permission) {
  return !row.isNull(permission) && !row.flag(permission);
}

CatalogColumn columnFrom(const TextRow& row, Dialect dialect) {
  const auto size = [&](std::string_view column) { return static_cast<int>(row.number(column)); };
  // A vector's system type is varbinary, but it is sent as text with fewer digits than it has.
  constexpr int64_t kVectorType = 255;
  const bool isVector = dialect == Dialect::SqlServer && row.number("user_type_id") == kVectorType;
  CatalogColumn column{row.text("name"), isVector ? "vector" : row.text("type_name")};
  column.type = sqlTypeFromCatalog(column.typeName, size("max_length"), size("precision"), size("scale"));
  column.nullable = row.flag("is_nullable");
  const bool isRowVersion = column.typeName == "timestamp" || column.typeName == "rowversion";
  if (column.type && (column.type->usesCodePage() || column.type->isUnicode()) &&
      !row.isNull("collation_name")) {
    column.type = parseSqlType(column.type->declaration() + " COLLATE " + row.text("collation_name"), true);
  }
  if (column.type) {
    column.type->nullable = column.nullable;
    column.type->codePage = column.type->usesCodePage() ? size("code_page") : 0;
    const Base base = column.type->base;
    column.trimsPadding = dialect == Dialect::SqlServer && !row.flag("is_ansi_padded") && !isRowVersion &&
                          (base == Base::VarChar || base == Base::VarBinary ||
                           (column.nullable && (base == Base::Char || base == Base::Binary))) &&
                          column.type->length != SqlType::kMax;
  }
  column.identity = row.flag("is_identity");
  column.computed = row.flag("is_computed");
  column.generated = column.computed || row.flag("generated_always_type") || isRowVersion;
  column.hidden = row.flag("is_hidden") || row.flag("is_column_set");
  column.id = row.number("column_id");
  column.hasDefault = row.flag("default_object_id");
  column.encrypted = row.flag("encryption_type");
  return column;
}

void findSideEffects(const std::vector<TextRow>& triggers, const std::vector<TextRow>& keys,
                     CatalogTable& table) {
  for (const TextRow& trigger : triggers) {
    const bool onlyOnUpdate = isDenied(trigger, "on_insert") && isDenied(trigger, "on_delete");
    std::vector<std::string>& hazards = onlyOnUpdate ? table.updateHazards : table.hazards;
    hazards.push_back(fmt::format(
        "has the trigger {}, which could change other rows; disable it, or load into another table",
        trigger.text("name")));
  }
  for (const TextRow& key : keys) {
    if (key.flag("is_disabled")) continue;
    if (!key.flag("delete_referential_action")) {
      table.restrictingKeys.push_back(key.text("name"));
      continue;
    }
    table.hazards.push_back(
        fmt::format("is referenced by the foreign key {}, which would cascade our DELETE to other rows; "
                    "disable it for the load, or load into another table",
                    key.text("name")));
  }
}

bool schemaExists(Link& link, std::string_view schema) {
  return !link.queryRow("SELECT SCHEMA_ID(@p1) AS [id]", {text(schema)}).isNull("id");
}

}  // namespace

const std::string_view kColumnsOfObject =
    "SELECT CAST([name] AS nvarchar(128)) AS [name], CAST(COALESCE(TYPE_NAME([system_type_id]), "
    "TYPE_NAME([user_type_id])) AS nvarchar(128)) AS [type_name], [max_length], [precision], [scale], "
    "CAST([collation_name] AS nvarchar(128)) AS [collation_name], CAST(COLLATIONPROPERTY([collation_name], "
    "'CodePage') AS int) AS [code_page], [is_nullable], [is_identity], [is_computed], [default_object_id], "
    "[is_ansi_padded], [generated_always_type], [encryption_type], [is_hidden], [is_column_set], "
    "[column_id], "
    "[user_type_id] FROM sys.columns WHERE [object_id] = @p2 ORDER BY [column_id]";

std::vector<CatalogColumn> columnsFrom(const std::vector<TextRow>& rows, Dialect dialect) {
  std::vector<CatalogColumn> columns;
  columns.reserve(rows.size());
  for (const TextRow& row : rows) columns.push_back(columnFrom(row, dialect));
  return columns;
}

DatabaseInfo readDatabase(Link& link) {
  const TextRow row = link.queryRow(
      "SELECT CAST(@@VERSION AS nvarchar(1000)) AS [version], CAST(SCHEMA_NAME() AS nvarchar(128)) AS "
      "[default_schema], CAST([collation_name] AS nvarchar(128)) AS [collation_name], "
      "CAST(COLLATIONPROPERTY([collation_name], 'CodePage') AS int) AS [code_page], [is_read_only], "
      "[snapshot_isolation_state], [is_read_committed_snapshot_on], CAST(SERVERPROPERTY('IsHadrEnabled') AS "
      "int) AS [has_replicas], [delayed_durability], [recovery_model], CAST(DATABASEPROPERTYEX(DB_NAME(), "
      "'Updateability') AS nvarchar(128)) AS [updateability] FROM sys.databases WHERE [name] = DB_NAME()");
  const std::string version = row.text("version");
  DatabaseInfo database{.name = link.connection().server().database,
                        .serverVersion = version.substr(0, version.find_first_of("\r\n\t"))};
  database.serverVersion.erase(database.serverVersion.find_last_not_of(' ') + 1);
  if (const size_t at = version.find("(Babelfish "); at != std::string::npos) {
    database.serverVersion = version.substr(at + 1, version.find(')', at) - at - 1);
  }
  if (version.find("Babelfish") != std::string::npos) database.dialect = Dialect::Babelfish;
  database.defaultSchema = row.isNull("default_schema") ? "dbo" : row.text("default_schema");
  database.collation = row.text("collation_name");
  database.codePage = static_cast<int>(row.number("code_page"));
  database.readOnly = row.flag("is_read_only");
  database.readableReplica = !database.readOnly && row.text("updateability") == "READ_ONLY";
  database.allowsSnapshots = row.number("snapshot_isolation_state") == 1;
  database.readCommittedSnapshot = row.flag("is_read_committed_snapshot_on");
  // Readable replicas always use snapshots.
  database.versionedReads = database.dialect == Dialect::Babelfish || row.flag("snapshot_isolation_state") ||
                            row.flag("is_read_committed_snapshot_on") || row.flag("has_replicas");
  database.forcesDelayedDurability = row.number("delayed_durability") == 2;
  database.simpleRecovery = row.number("recovery_model") == 3;
  return database;
}

void hardenCommits(Link& link, const DatabaseInfo& database) {
  if (database.forcesDelayedDurability) link.execute("EXEC sp_flush_log");
}

Results queryObject(Link& link, const TableName& name, const std::vector<std::string_view>& statements) {
  std::string found;
  for (const std::string_view statement : statements) appendItem(found, statement, "; ");
  return link.queryAll(
      fmt::format("{}; SELECT @p2 AS [id]; IF @p2 IS NOT NULL BEGIN {}; END", kFindObject, found),
      parametersToFind(name));
}

bool objectExists(Link& link, const TableName& name) {
  return !link.queryRow(fmt::format("{}; SELECT @p2 AS [id]", kFindObject), parametersToFind(name))
              .isNull("id");
}

std::optional<CatalogTable> readTable(Link& link, const TableName& name, Dialect dialect) {
  std::vector<std::string_view> statements{kColumnsOfObject, kTable, kTriggers, kIncomingKeys};
  if (dialect == Dialect::SqlServer) statements.insert(statements.end(), {kSqlServerFeatures, kBoundViews});
  const Results results = queryObject(link, name, statements);
  if (results.at(0).at(0).isNull("id")) return std::nullopt;

  CatalogTable table{.columns = columnsFrom(results.at(1), dialect)};
  const std::vector<TextRow>& found = results.at(2);
  if (found.empty()) {
    table.hazards.emplace_back("is not a table; name the table behind it");
    return table;
  }
  const TextRow& row = found[0];
  if (row.flag("is_memory_optimized"))
    table.hazards.emplace_back("is memory-optimized, so it cannot be locked");
  // Babelfish denies every permission on a name that it cannot read.
  const bool permissionsKnown = !row.isNull("named");
  for (const auto& [column, permission] :
       {std::pair{"may_select", "SELECT"}, {"may_insert", "INSERT"}, {"may_delete", "DELETE"}}) {
    if (permissionsKnown && isDenied(row, column)) table.missingPermissions.emplace_back(permission);
  }
  table.mayAlter = !permissionsKnown || !isDenied(row, "may_alter");
  findSideEffects(results.at(3), results.at(4), table);
  const size_t incomingKeys = results[4].size();
  if (dialect == Dialect::Babelfish) return table;

  const TextRow& features = results.at(5).at(0);
  if (features.flag("predicates")) {
    table.hazards.emplace_back("has row-level security, so a DELETE may not reach all its rows");
  }
  if (features.flag("is_referenced") && incomingKeys == 0) {
    table.hazards.emplace_back(
        "is referenced by a foreign key that this login may not see, and which may cascade; grant VIEW "
        "DEFINITION on the referencing table");
  }
  table.compressed = features.flag("compressed");
  table.approximateRows = features.number("row_count");
  bool observed = features.flag("tracked") || incomingKeys > 0;
  for (const char* feature :
       {"temporal_type", "is_replicated", "is_published", "is_merge_published", "is_tracked_by_cdc"}) {
    observed = observed || row.flag(feature);
  }
  // TRUNCATE would hand out an identity's values a second time.
  for (const CatalogColumn& column : table.columns)
    observed = observed || column.identity || column.generated;
  // Indexed views forbid TRUNCATE, and a login that cannot see whether there are any must assume so.
  table.truncatable = !observed && table.mayAlter && results.size() > 6 && !results[6].at(0).flag("views");
  return table;
}

std::optional<int> readCodePage(Link& link, const std::string& collation) {
  const TextRow row = link.queryRow("SELECT CAST(COLLATIONPROPERTY(@p1, 'CodePage') AS int) AS [code_page]",
                                    {text(collation)});
  if (row.isNull("code_page")) return std::nullopt;
  return static_cast<int>(row.number("code_page"));
}

std::vector<std::string> missingGrants(Link& link, const TableName* newTable) {
  const std::string schema = newTable == nullptr ? std::string(kOwnSchema) : newTable->schema;
  const TextRow row = link.queryRow(
      "SELECT SCHEMA_ID(@p1) AS [own_schema], SCHEMA_ID(@p3) AS [new_schema], HAS_PERMS_BY_NAME(@p5, "
      "'DATABASE', 'CREATE TABLE') AS [may_create], HAS_PERMS_BY_NAME(@p5, 'DATABASE', 'CREATE SCHEMA') AS "
      "[may_create_schema], HAS_PERMS_BY_NAME(@p2, 'SCHEMA', 'ALTER') * HAS_PERMS_BY_NAME(@p2, 'SCHEMA', "
      "'SELECT') * HAS_PERMS_BY_NAME(@p2, 'SCHEMA', 'INSERT') * HAS_PERMS_BY_NAME(@p2, 'SCHEMA', 'UPDATE') * "
      "HAS_PERMS_BY_NAME(@p2, 'SCHEMA', 'DELETE') AS [may_use_own], HAS_PERMS_BY_NAME(@p4, 'SCHEMA', "
      "'ALTER') * HAS_PERMS_BY_NAME(@p4, 'SCHEMA', 'INSERT') AS [may_use_new]",
      {text(kOwnSchema), text(quoteName(kOwnSchema)), text(schema), text(quoteName(schema)),
       text(quoteName(link.connection().server().database))});
  std::vector<std::string> grants;
  if (isDenied(row, "may_create")) grants.emplace_back("GRANT CREATE TABLE");
  if ((row.isNull("own_schema") || row.isNull("new_schema")) && isDenied(row, "may_create_schema")) {
    grants.emplace_back("GRANT CREATE SCHEMA");
  }
  if (!row.isNull("own_schema") && isDenied(row, "may_use_own")) {
    grants.push_back("GRANT ALTER, SELECT, INSERT, UPDATE, DELETE ON SCHEMA::" + quoteName(kOwnSchema));
  }
  if (newTable != nullptr && !row.isNull("new_schema") && isDenied(row, "may_use_new")) {
    grants.push_back("GRANT ALTER, SELECT, INSERT, DELETE ON SCHEMA::" + quoteName(schema));
  }
  return grants;
}

void ensureSchema(Link& link, std::string_view schema) {
  if (schemaExists(link, schema)) return;
  const std::string lock = "waybill:schemas";
  link.lock(lock, LockOwner::Session, link.lockTimeout(), "another run that is creating a schema");
  if (!schemaExists(link, schema)) link.execute("CREATE SCHEMA " + quoteName(schema));
  link.unlock(lock);
}

}  // namespace waybill::mssql
