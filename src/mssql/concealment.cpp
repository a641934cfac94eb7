#include "mssql/concealment.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "core/error.h"
#include "core/number_text.h"
#include "mssql/sql.h"

namespace waybill::mssql {
namespace {

constexpr std::string_view kUseQuery = "to load what this login sees, use `source.query`";
constexpr int kCountAttempts = 4;
constexpr std::chrono::milliseconds kCountPause{250};

/// For the table @p2, or for all if that is NULL. UNMASK on a single column exists from SQL Server 2022, and
/// earlier versions answer NULL.
constexpr std::string_view kConcealing =
    "SELECT HAS_PERMS_BY_NAME(@p1, 'DATABASE', 'VIEW DEFINITION') AS may_view, "
    "HAS_PERMS_BY_NAME('sys.sql_expression_dependencies', 'OBJECT', 'SELECT') AS may_trace; "
    "SELECT p.target_object_id AS object_id, CAST(s.name AS nvarchar(128)) AS name FROM "
    "sys.security_predicates p JOIN sys.security_policies s ON s.object_id = p.object_id WHERE "
    "s.is_enabled = 1 AND p.predicate_type = 0 AND p.target_object_id = ISNULL(@p2, p.target_object_id); "
    "IF HAS_PERMS_BY_NAME(@p1, 'DATABASE', 'UNMASK') = 0 SELECT object_id, CAST(name AS nvarchar(128)) AS "
    "name FROM sys.masked_columns WHERE is_masked = 1 AND object_id = ISNULL(@p2, object_id) AND "
    "ISNULL(HAS_PERMS_BY_NAME(QUOTENAME(OBJECT_SCHEMA_NAME(object_id)) + N'.' + "
    "QUOTENAME(OBJECT_NAME(object_id)), 'OBJECT', 'UNMASK', QUOTENAME(name), 'COLUMN'), 0) = 0";

/// T-SQL cannot make a policy there, but PostgreSQL can.
Concealment findOnBabelfish(Link& link, const SourceEntry& entry) {
  constexpr std::string_view kPolicy =
      "SELECT CAST(pg_catalog.row_security_active(oid) AS int) AS is_active FROM pg_catalog.pg_class WHERE "
      "oid = @p1";
  if (!entry.isTable() || !link.queryRow(kPolicy, {integer(entry.id)}).flag("is_active")) return {};
  return {
      .refusals = {fmt::format("may have rows hidden by PostgreSQL's row-level security; {}", kUseQuery)}};
}

/// The object, and all that it reads through views and functions.
std::set<int64_t> objectsBehind(Link& link, int32_t id) {
  const std::vector<TextRow> edges = link.query(
      "SELECT referencing_id, referenced_id FROM sys.sql_expression_dependencies WHERE referenced_id IS NOT "
      "NULL");
  std::set<int64_t> reached{id};
  for (size_t before = 0; before < reached.size();) {
    before = reached.size();
    for (const TextRow& edge : edges) {
      if (reached.contains(edge.number("referencing_id"))) reached.insert(edge.number("referenced_id"));
    }
  }
  return reached;
}

std::string listNames(const std::vector<TextRow>& rows) {
  std::string names;
  for (const TextRow& row : rows) appendItem(names, row.text("name"));
  return names;
}

std::vector<std::string> maskedColumnsOf(const SourceEntry& entry, const std::vector<TextRow>& masks) {
  std::vector<std::string> names;
  for (const CatalogColumn& column : entry.columns) {
    // What is computed from a masked column is masked too.
    const auto affects = [&](const TextRow& mask) {
      return column.computed || mask.text("name") == column.name;
    };
    if (std::ranges::any_of(masks, affects)) names.push_back(column.name);
  }
  return names;
}

}  // namespace

Concealment findConcealment(Link& link, const SourceEntry& entry, const DatabaseInfo& database) {
  if (database.dialect == Dialect::Babelfish) return findOnBabelfish(link, entry);
  Results results = link.queryAll(kConcealing, {text(quoteName(database.name)),
                                                entry.isTable() ? number(entry.id) : number(std::nullopt)});
  results.resize(3);
  const TextRow& rights = results[0].at(0);
  std::vector<TextRow>& policies = results[1];
  std::vector<TextRow>& masks = results[2];
  Concealment found{.seesPolicies = rights.flag("may_view")};
  if (entry.kind == SourceEntry::Kind::Query) {
    if (!found.seesPolicies || !policies.empty() || !masks.empty())
      found.notes.emplace_back(
          "The query loads what this login sees, through any row-level security and masks.");
    return found;
  }
  if (!entry.isTable() && !found.seesPolicies) {
    found.refusals.push_back(
        fmt::format("is a view, and this login could not see row-level security or masks behind it; GRANT "
                    "VIEW DEFINITION on the database, or {}",
                    kUseQuery));
    return found;
  }
  if (policies.empty() && masks.empty()) return found;

  const bool traced = entry.isTable() || rights.flag("may_trace");
  if (traced && !entry.isTable()) {
    const std::set<int64_t> objects = objectsBehind(link, entry.id);
    const auto isElsewhere = [&](const TextRow& row) { return !objects.contains(row.number("object_id")); };
    std::erase_if(policies, isElsewhere);
    std::erase_if(masks, isElsewhere);
  }
  const std::string_view doubt =
      traced ? "" : "; to let waybill tell, GRANT SELECT ON sys.sql_expression_dependencies";
  if (!policies.empty()) {
    found.refusals.push_back(fmt::format("may have rows hidden by the security policy {}{}; {}",
                                         listNames(policies), doubt, kUseQuery));
  }
  if (entry.isTable()) {
    found.maskedColumns = maskedColumnsOf(entry, masks);
  } else if (!masks.empty()) {
    found.refusals.push_back(fmt::format("may read the masked column {}{}; GRANT UNMASK, or {}",
                                         listNames(masks), doubt, kUseQuery));
  }
  return found;
}

uint64_t storedRows(Link& link, const SourceEntry& entry) {
  return link
      .queryRow(
          "SELECT CAST(SUM(p.rows) AS bigint) AS row_count FROM sys.partitions p WHERE p.object_id = @p1 AND "
          "p.index_id <= 1",
          {integer(entry.id)})
      .number("row_count");
}

void checkAllRowsAreVisible(Link& link, const SourceEntry& entry, const TableName& name,
                            const std::string& countSql, const Cancellation& cancellation) {
  for (int attempt = 1;; ++attempt) {
    const uint64_t before = storedRows(link, entry);
    link.allowRows(before);
    // The pause lets the inserts commit that the metadata has counted already.
    if (attempt > 1) cancellation.sleepFor(kCountPause);
    const auto seen = static_cast<uint64_t>(link.queryRow(countSql).number("row_count"));
    if (seen >= before || seen >= storedRows(link, entry)) return;
    if (attempt < kCountAttempts) continue;
    throw Error(
        ErrorKind::Failed,
        fmt::format("source {} stores {} rows, and this login sees {}, so row-level security may hide "
                    "some; GRANT VIEW DEFINITION on the database to let waybill tell, or {}",
                    name.describe(), formatCount(before), formatCount(seen), kUseQuery));
  }
}

}  // namespace waybill::mssql
