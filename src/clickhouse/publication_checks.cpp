#include "clickhouse/publication_checks.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <map>
#include <ranges>

#include "clickhouse/alongside.h"
#include "clickhouse/catalog.h"
#include "clickhouse/other_writers.h"
#include "core/text_list.h"

namespace waybill::clickhouse {
namespace {

/// The first with CHECK GRANT, which is the newest of the statements that a publication uses.
constexpr std::pair<long, long> kOldestVersion{24, 12};

bool checkVersion(const std::string& version, Problems& problems) {
  char* rest = nullptr;
  const long year = std::strtol(version.c_str(), &rest, 10);
  if (std::pair(year, *rest == '.' ? std::strtol(rest + 1, nullptr, 10) : 0) >= kOldestVersion) return true;
  problems.add(fmt::format("ClickHouse {} is too old to be a target; it takes {}.{} or later", version,
                           kOldestVersion.first, kOldestVersion.second));
  return false;
}

/// True if the database `waybill` exists.
bool checkDatabases(Link& link, KnownServer& known, const TableName& table, Problems& problems) {
  if (known.isFit(table.schema)) return true;
  std::map<std::string, std::string> engines;
  for (const TextRow& row :
       link.query({"SELECT name, engine FROM system.databases WHERE name IN ({database:String}, 'waybill')",
                   {{"database", table.schema}}})) {
    engines[row.text("name")] = row.text("engine");
  }
  if (!engines.contains(table.schema)) {
    problems.add(
        fmt::format("database {} does not exist, or this user may not see it; run CREATE DATABASE {}",
                    table.schema, quoteName(table.schema)));
  }
  for (const auto& [name, engine] : engines) {
    if (engine == "Atomic") continue;
    problems.add(
        fmt::format("database {} has the engine {}, and waybill can exchange tables only in Atomic "
                    "databases; use one of those",
                    name, engine));
  }
  if (std::ranges::count(engines | std::views::values, "Atomic") == 2) known.noteFit(table.schema);
  return engines.contains(std::string(kOwnDatabase));
}

/// False if any is missing.
bool checkGrants(Link& link, const SinkOptions& options, const std::string& onTarget,
                 const std::string& engine, bool hasOwnDatabase, Problems& problems) {
  std::vector<std::string> grants{
      onTarget,
      fmt::format("SELECT, INSERT, CREATE TABLE, DROP TABLE, ALTER DELETE, ALTER SETTINGS{} ON waybill.*",
                  hasOwnDatabase ? "" : ", CREATE DATABASE"),
      "TABLE ENGINE ON MergeTree",
      "TABLE ENGINE ON ReplacingMergeTree",
      "SELECT ON system.parts",
      "SELECT ON system.mutations"};
  if (engine.ends_with("MergeTree")) {
    std::string ofEngine = "TABLE ENGINE ON " + engine;
    if (std::ranges::find(grants, ofEngine) == grants.end()) grants.push_back(std::move(ofEngine));
  }
  if (!options.exclusiveWriter || options.generations) grants.emplace_back("SELECT ON system.processes");
  if (!options.exclusiveWriter) grants.emplace_back("SELECT ON system.asynchronous_inserts");
  const auto isGranted = [&](const std::string& grant) {
    return link.queryRow({"CHECK GRANT " + grant}).first() == "1";
  };
  std::string all;
  for (const std::string& grant : grants) appendItem(all, grant);
  if (isGranted(all)) return true;

  const std::string& user = link.pool().endpoint().user;
  std::string statements;
  for (const std::string& grant : grants) {
    if (!isGranted(grant))
      appendItem(statements, fmt::format("GRANT {} TO {};", grant, quoteName(user)), " ");
  }
  problems.add(fmt::format("ClickHouse user {} may not publish {}; it needs: {}", user,
                           options.table.describe(), statements));
  return false;
}

}  // namespace

void refuseChangingRows(const TableName& table, Problems& problems) {
  problems.add(fmt::format(
      "target {} would merge or expire rows by itself, so its contents could not be proven; use a "
      "plain MergeTree without a TTL",
      table.describe()));
}

bool checkEngine(const TableName& table, std::string_view engine, Problems& problems) {
  const std::string_view name = engine.substr(0, engine.find_first_of("( "));
  const bool replicated = name.starts_with("Replicated") || name.starts_with("Shared");
  if (name.ends_with("MergeTree") && !replicated) return true;
  problems.add(
      fmt::format("target {} has the engine {}, {}; load into a MergeTree table that is not replicated",
                  table.describe(), name,
                  replicated ? "and an exchange on one server would part it from its other replicas"
                             : "which waybill cannot publish to atomically"));
  return false;
}

std::future<std::vector<std::string>> askForFeeders(const Link& link, const TableState& table,
                                                    const SinkOptions& options) {
  return alongside(link, [table, isMoot = options.exclusiveWriter](Link& other) {
    return isMoot ? std::vector<std::string>{} : findFeeders(other, table);
  });
}

void checkTable(const TableState& table, const std::vector<std::string>& feeders, const SinkOptions& options,
                Problems& problems) {
  if (!checkEngine(table.name, table.engine, problems)) return;
  if (options.generations && !table.keepsEveryRow()) refuseChangingRows(table.name, problems);
  if (!table.views.empty()) {
    problems.add(fmt::format(
        "target {} feeds the materialized view {}, which would never see the loaded rows, since they arrive "
        "by "
        "an exchange of tables; make the view refreshable (REFRESH EVERY), or load into another table",
        table.name.describe(), table.views));
  }
  for (const std::string& feeder : feeders) {
    problems.add(
        fmt::format("{} passes writes on to target {}, and those could be lost unnoticed during a "
                    "publication; if nothing "
                    "writes through it while loads run, set `exclusive_writer: true` (--exclusive-writer)",
                    feeder, table.name.describe()));
  }
}

void checkAccess(Link& link, const SinkOptions& options, const std::string& onTarget, Problems& problems) {
  KnownServer unknown;
  if (checkVersion(link.profile().serverVersion, problems))
    checkGrants(link, options, onTarget, "", checkDatabases(link, unknown, options.table, problems),
                problems);
}

void checkPublishable(Link& link, KnownServer& known, const SinkOptions& options,
                      const std::optional<TableState>& table, Problems& problems,
                      std::vector<std::string>& notes) {
  if (!checkVersion(link.profile().serverVersion, problems)) return;
  const bool isMergeTree = table && table->engine.ends_with("MergeTree");
  std::future<std::vector<std::string>> feeders;
  std::future<bool> hidesRows;
  if (table) feeders = askForFeeders(link, *table, options);
  if (isMergeTree) {
    hidesRows = alongside(link, [&](Link& other) {
      return hasRowPolicy(other.client(), quoteTable(options.table), other.cancellation());
    });
  }
  const bool granted =
      checkGrants(link, options, "SELECT, INSERT, CREATE TABLE, DROP TABLE ON " + quoteTable(options.table),
                  table ? table->engine : "", checkDatabases(link, known, options.table, problems), problems);
  if (!table) return;
  checkTable(*table, feeders.get(), options, problems);
  if (!isMergeTree) return;
  if (granted && hidesRows.get()) {
    problems.add(
        fmt::format("a row policy hides rows of target {} from user {}, and a load would replace rows "
                    "that it cannot see; load as another user",
                    options.table.describe(), link.pool().endpoint().user));
  }
  notes.emplace_back(
      "the table is exchanged with a new one; readers never wait, and see the old rows or the new");
  if (table->engine != "MergeTree")
    notes.push_back(fmt::format("{} will merge loaded rows that share a sorting key", table->engine));
  if (table->hasTtl()) notes.emplace_back("the table's TTL also applies to the loaded rows");
}

}  // namespace waybill::clickhouse
