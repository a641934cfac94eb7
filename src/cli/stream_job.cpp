#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "cli/stream_commands.h"
#include "cli/table_arguments.h"
#include "core/digest.h"
#include "load/load_plan.h"
#include "manifest/choices.h"
#include "manifest/table_name_parser.h"
#include "manifest/values.h"
#include "replicate/event_log.h"

namespace waybill::cli {
namespace {

using replicate::ReplicateJob;

/// The schemas are known.
struct Selection {
  std::vector<LoadJob> loads;
  /// Tables that match these later on are loaded like the first, into its schema.
  std::vector<TableName> wildcards;
};

Backend backendOf(const sets::StreamOptions& options, const Endpoint& source, Problems& problems) {
  const bool hasBinlog = source.kind == Database::MariaDb;
  const Backend backend = options.backend.value_or(hasBinlog ? Backend::Binlog : Backend::Cdc);
  if (source.kind == Database::ClickHouse) {
    problems.add(
        "waybill reads changes from SQL Server and MariaDB, and not from ClickHouse; use `waybill copy`, "
        "with --plan to see what it would do");
  } else if (hasBinlog != (backend == Backend::Binlog)) {
    problems.add(hasBinlog ? "MariaDB's changes come from its binary log; leave the backend out"
                           : "the backend for SQL Server is cdc or change-tracking");
  }
  if (!options.captureInstance.empty() && backend != Backend::Cdc)
    problems.add("a capture instance goes with the backend cdc only");
  return backend;
}

void checkTarget(StreamMode mode, const LoadJob& load, Problems& problems) {
  if (mode == StreamMode::Mirror) {
    if (load.target.kind == Database::SqlServer)
      problems.add(
          "waybill keeps mirrors in ClickHouse and MariaDB, and not in SQL Server; use `waybill copy`, "
          "with --plan to see what it would do");
    return;
  }
  if (load.target.kind != Database::ClickHouse) problems.add("waybill keeps change logs in ClickHouse only");
  const auto changesValues = [](const ColumnOptions& column) {
    return column.asText || column.asJson || !column.type.empty() || column.length != 0 ||
           column.rules != ValueRules{};
  };
  if (load.rules != ValueRules{} || std::ranges::any_of(load.columns, changesValues) ||
      !load.design.orderBy.empty() || !load.design.partitionBy.empty() || !load.design.engine.empty() ||
      load.stringLength != 0) {
    problems.add(
        "a change log has a fixed design and holds every value as it is; of the options for columns and for "
        "a new table, it takes only exclude and rename");
  }
}

/// All of a job but its tables. Asks no server.
ReplicateJob jobOf(const sets::StreamOptions& options, const LoadJob& load, Problems& problems) {
  ReplicateJob job{.source = load.source,
                   .target = load.target,
                   .backend = backendOf(options, load.source, problems),
                   .mode = options.mode,
                   .captureInstance = options.captureInstance,
                   .parallelism = load.limits.parallelism,
                   .memoryLimit = load.limits.memoryLimit,
                   .lockTimeout = load.lockTimeout,
                   .lease = load.lease};
  job.batchRows = options.batchRows.value_or(job.batchRows);
  job.pollInterval = options.pollInterval.value_or(job.pollInterval);
  if (!options.offsetTable.schema.empty()) job.offsetTable.schema = options.offsetTable.schema;
  if (!options.offsetTable.name.empty()) job.offsetTable.name = options.offsetTable.name;
  checkTarget(options.mode, load, problems);
  return job;
}

void resolveNames(LoadJob& load, sets::Servers& servers, const Cancellation& cancellation) {
  load.sourceTable = servers.resolve(load.source, load.sourceTable, cancellation);
  load.targetTable = servers.resolve(load.target, load.targetTable, cancellation);
}

/// Equal for tables that would share a checkpoint.
std::string placeInTarget(const ReplicateJob& job, const LoadJob& load) {
  std::string table = sets::comparableName(job.target.kind, load.targetTable);
  if (job.mode == StreamMode::Mirror) return table;
  return table + replicate::LogIdentity{job.name, job.backend, load.sourceTable, load.targetTable}.streamId();
}

void checkSelection(const ReplicateJob& job, const Selection& selection, sets::Servers& servers,
                    const Cancellation& cancellation) {
  Problems problems;
  const bool isOneServer = sets::placeOf(job.source) == sets::placeOf(job.target);
  std::map<std::string, TableName> taken;
  std::map<std::string, TableName> sources;
  for (const LoadJob& load : selection.loads) {
    if (!sources.emplace(sets::comparableName(Database::ClickHouse, load.sourceTable), load.sourceTable)
             .second)
      problems.add(fmt::format("{} is named twice; one command gives a table one target",
                               load.sourceTable.describe()));
    if (const auto [first, isNew] = taken.emplace(placeInTarget(job, load), load.sourceTable); !isNew) {
      problems.add(fmt::format("{} and {} would both go into {}{}; give one of them another target",
                               first->second.describe(), load.sourceTable.describe(),
                               load.targetTable.describe(),
                               job.mode == StreamMode::Log ? " under one stream id" : ""));
    }
    collectFailure(problems, [&] { refuseCopyOntoItself(load, servers, cancellation); });
  }
  for (const LoadJob& load : selection.loads) {
    const auto fed = sources.find(sets::comparableName(Database::ClickHouse, load.targetTable));
    if (isOneServer && fed != sources.end() && fed->second != load.sourceTable)
      problems.add(fmt::format("{} is both followed and the target of {}; name another target",
                               fed->second.describe(), load.sourceTable.describe()));
  }
  if (!job.captureInstance.empty() && selection.loads.size() > 1)
    problems.add("a capture instance belongs to one table; follow that table on its own");
  problems.throwIfAny();
}

/// `sharedTarget`: the one log of all the tables, or empty if each keeps its name.
void setTables(ReplicateJob& job, Selection selection, const std::string& sharedTarget) {
  for (const LoadJob& load : selection.loads) {
    job.tables.push_back(load.sourceTable);
    if (std::ranges::count(job.targetSchemas, load.targetTable.schema) == 0)
      job.targetSchemas.push_back(load.targetTable.schema);
  }
  job.loadOf = [selection = std::make_shared<const Selection>(std::move(selection)),
                sharedTarget](const TableName& table) -> std::optional<LoadJob> {
    const std::vector<LoadJob>& loads = selection->loads;
    if (const auto known = std::ranges::find(loads, table, &LoadJob::sourceTable); known != loads.end())
      return *known;
    const auto matches = [&](const TableName& wildcard) {
      return wildcard.schema == table.schema && sets::matchesWildcards(wildcard.name, table.name);
    };
    if (std::ranges::none_of(selection->wildcards, matches)) return std::nullopt;
    LoadJob load = loads.at(0);
    load.sourceTable = table;
    load.targetTable.name = sharedTarget.empty() ? table.name : sharedTarget;
    return load;
  };
}

sets::StreamOptions optionsOf(const StreamArguments& arguments, Problems& problems) {
  sets::StreamOptions options{arguments.mode == "log" ? StreamMode::Log : StreamMode::Mirror,
                              manifest::backendNamed(arguments.backend), arguments.captureInstance,
                              arguments.batchRows};
  collectFailure(problems, [&] {
    if (arguments.pollInterval.empty()) return;
    options.pollInterval = manifest::parseDurationArgument("--poll-interval", arguments.pollInterval);
    if (options.pollInterval > std::chrono::hours(24)) problems.add("--poll-interval must be at most 24h");
  });
  if (options.mode == StreamMode::Mirror && !arguments.key.empty())
    problems.add("--key goes with --mode log only; a mirror is kept by the table's own key");
  return options;
}

}  // namespace

ReplicateJob streamsOf(const StreamArguments& arguments, sets::Servers& servers,
                       const Cancellation& cancellation) {
  Problems problems;
  const sets::StreamOptions options = optionsOf(arguments, problems);
  TableArguments flags = arguments.tables;
  LoadJob common = commonJob(flags, TargetUse::Loaded, problems);
  const std::vector<sets::TablePattern> patterns = manifest::parseTablePatterns(flags.sourceTable);
  const bool many = sets::standForMany(patterns);
  const TableName target = targetOf(flags.targetTable, many && options.mode == StreamMode::Mirror);
  if (!arguments.key.empty()) common.design.key = manifest::parseColumnList(arguments.key);
  problems.throwIfAny();
  ReplicateJob job = jobOf(options, common, problems);
  problems.throwIfAny();

  Selection selection;
  flags.targetTable.clear();
  for (const sets::SetTable& table :
       readTableArguments(flags, TargetUse::Loaded, servers, cancellation).tables) {
    LoadJob& load = selection.loads.emplace_back(common);
    load.sourceTable = table.job(std::nullopt).sourceTable;
    load.targetTable = {target.schema, target.name.empty() ? load.sourceTable.name : target.name};
    resolveNames(load, servers, cancellation);
  }
  for (const auto& [table, wild] : patterns) {
    if (wild) selection.wildcards.push_back(servers.resolve(job.source, table, cancellation));
  }
  // Two logs of one table must not meet in one row of the offset table.
  const std::string place =
      fmt::format("{} {}.{}", sets::placeOf(job.target), selection.loads[0].targetTable.schema, target.name);
  job.adoptsOffsets = !arguments.pipeline.empty();
  job.name = job.adoptsOffsets ? arguments.pipeline : "waybill_" + fingerprint(place).substr(0, 8);
  job.sharesColumnOptions = many;
  for (LoadJob& load : selection.loads) load.name = job.name;
  checkSelection(job, selection, servers, cancellation);
  setTables(job, std::move(selection), target.name);
  return job;
}

ReplicateJob streamsOf(const sets::LoadSet& set, sets::Servers& servers, const Cancellation& cancellation) {
  Problems problems;
  Selection selection;
  for (const sets::SetTable& table : set.tables) selection.loads.push_back(table.job(std::nullopt));
  ReplicateJob job = jobOf(set.stream.value(), selection.loads.at(0), problems);
  job.name = set.name;
  job.adoptsOffsets = true;
  for (const LoadJob& load : selection.loads) {
    if (problems.empty()) checkTarget(job.mode, load, problems);
    if (&servers.at(load.source) != &servers.at(job.source) ||
        &servers.at(load.target) != &servers.at(job.target))
      problems.add(
          fmt::format("{} has other connections than the first table; the streams of one command share "
                      "both, so choose with --selector",
                      load.sourceTable.describe()));
    job.parallelism = std::max(job.parallelism, load.limits.parallelism);
  }
  problems.throwIfAny();
  for (LoadJob& load : selection.loads) resolveNames(load, servers, cancellation);
  checkSelection(job, selection, servers, cancellation);
  setTables(job, std::move(selection), "");
  return job;
}

}  // namespace waybill::cli
