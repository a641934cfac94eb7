#include "mssql/refresh/model_proof.h"

#include <fmt/core.h>

#include <set>

#include "core/unicode.h"
#include "mssql/sql.h"

namespace waybill::mssql {
namespace {

constexpr std::string_view kObject =
    "SELECT o.type, CAST(s.name AS nvarchar(128)) AS schema_name, CAST(o.name AS nvarchar(128)) AS name FROM "
    "sys.objects o JOIN sys.schemas s ON s.schema_id = o.schema_id WHERE o.object_id = @p2";
constexpr std::string_view kExternal =
    "SELECT is_external FROM sys.tables WHERE object_id = @p2 AND is_external = 1";
constexpr std::string_view kComputed = "SELECT definition FROM sys.computed_columns WHERE object_id = @p2";
constexpr std::string_view kPredicates =
    "SELECT predicate_definition FROM sys.security_predicates WHERE target_object_id = @p2";
constexpr std::string_view kModule = "SELECT definition FROM sys.sql_modules WHERE object_id = @p1";
constexpr std::string_view kSynonym = "SELECT base_object_name FROM sys.synonyms WHERE object_id = @p1";

TracedObject::Kind kindOf(std::string type) {
  std::erase(type, ' ');
  if (type == "U") return TracedObject::Kind::Table;
  if (type == "SN") return TracedObject::Kind::Synonym;
  if (type == "V" || type == "IF") return TracedObject::Kind::Query;
  return type == "FN" || type == "TF" ? TracedObject::Kind::Procedural : TracedObject::Kind::Opaque;
}

class ServerCatalog final : public TraceCatalog {
 public:
  ServerCatalog(Link& link, const DatabaseInfo& database) : link_(link), database_(database) {}

  std::string database() const override { return database_.name; }

  std::optional<TracedObject> find(const std::string& database, const TableName& name) override {
    if (!database.empty()) return findElsewhere(database, name);
    std::vector<std::string_view> statements{kObject};
    // Babelfish has none of these but computed columns, and those can call only immutable functions.
    if (database_.dialect == Dialect::SqlServer)
      statements.insert(statements.end(), {kExternal, kComputed, kPredicates});
    Results results = queryObject(link_, name, statements);
    results.resize(5);
    if (results[1].empty()) return std::nullopt;
    const TextRow& row = results[1][0];
    TracedObject object{results[0].at(0).number("id"),
                        results[2].empty() ? kindOf(row.text("type")) : TracedObject::Kind::Opaque,
                        {row.text("schema_name"), row.text("name")}};
    if (object.kind == TracedObject::Kind::Table) {
      for (const TextRow& computed : results[3]) object.texts.push_back(computed.first());
      for (const TextRow& predicate : results[4]) object.texts.push_back(predicate.first());
    } else if (object.kind != TracedObject::Kind::Opaque) {
      const std::vector<TextRow> rows =
          link_.query(object.kind == TracedObject::Kind::Synonym ? kSynonym : kModule,
                      {integer(static_cast<int32_t>(object.id))});
      object.texts.push_back(rows.empty() ? std::nullopt : rows[0].first());
    }
    return object;
  }

  bool mayCallBare(const std::string& name) override {
    if (database_.dialect == Dialect::SqlServer) return false;
    if (!functions_) {
      functions_.emplace();
      for (const TextRow& row : link_.query("SELECT CAST(name AS nvarchar(128)) AS name FROM sys.objects "
                                            "WHERE type IN ('FN', 'IF', 'TF')"))
        functions_->insert(foldCase(row.text("name")));
    }
    return functions_->contains(foldCase(name));
  }

 private:
  std::optional<TracedObject> findElsewhere(const std::string& database, const TableName& name) {
    const std::string quoted =
        fmt::format("{}.{}.{}", quoteName(database), name.schema.empty() ? "" : quoteName(name.schema),
                    quoteName(name.name));
    const TextRow row =
        link_.queryRow("SELECT OBJECT_ID(@p1) AS id, OBJECT_ID(@p1, 'U') AS table_id", {text(quoted)});
    if (row.isNull("id")) return std::nullopt;
    return TracedObject{
        .kind = row.isNull("table_id") ? TracedObject::Kind::Opaque : TracedObject::Kind::Table,
        .name = name};
  }

  Link& link_;
  const DatabaseInfo& database_;
  std::optional<std::set<std::string>> functions_;
};

}  // namespace

ModelTrace traceOnServer(Link& link, const DatabaseInfo& database, std::string_view sql,
                         const TableName& target) {
  ServerCatalog catalog(link, database);
  return traceModel(catalog, sql, target);
}

std::string_view isolationFor(Link& link, const DatabaseInfo& database, const ModelTrace& trace) {
  if (database.dialect == Dialect::Babelfish) return "";
  bool allowsSnapshots = database.allowsSnapshots;
  // Each statement of a function would get a later snapshot.
  bool statementSuffices = database.readCommittedSnapshot && !trace.runsStatements;
  for (const std::string& name : trace.otherDatabases) {
    const TextRow other = link.queryRow(
        "SELECT MAX(CASE WHEN snapshot_isolation_state = 1 THEN 1 END) AS allows_snapshots, "
        "MAX(CAST(is_read_committed_snapshot_on AS int)) AS reads_versions FROM sys.databases WHERE name = "
        "@p1",
        {text(name)});
    allowsSnapshots = allowsSnapshots && other.flag("allows_snapshots");
    statementSuffices = statementSuffices && other.flag("reads_versions");
  }
  if (allowsSnapshots) return "SNAPSHOT";
  return statementSuffices ? "" : "SERIALIZABLE";
}

}  // namespace waybill::mssql
