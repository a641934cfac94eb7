#include "cli/table_arguments.h"

#include <fmt/core.h>

#include <memory>
#include <set>

#include "core/unicode.h"
#include "load/load_plan.h"
#include "manifest/backfill.h"
#include "manifest/choices.h"
#include "manifest/connections.h"
#include "manifest/table_name_parser.h"
#include "manifest/text.h"
#include "manifest/values.h"

namespace waybill::cli {
namespace {

std::optional<Window> windowOf(const TableArguments& arguments) {
  const manifest::Invocation& flags = arguments.invocation;
  const int given = static_cast<int>(!arguments.windowColumn.empty()) +
                    static_cast<int>(!flags.intervalStart.empty()) +
                    static_cast<int>(!flags.intervalEnd.empty());
  if (given == 0 && flags.step.empty()) return std::nullopt;
  if (given < 3) {
    throw Error(ErrorKind::Usage,
                fmt::format("{} needs all of --window-column, --interval-start and --interval-end",
                            flags.step.empty() ? "a window" : "--step"));
  }
  const sets::Interval interval = manifest::readInterval(flags.intervalStart, flags.intervalEnd);
  return Window{arguments.windowColumn, interval.start, interval.end};
}

TimeZone timeZoneOf(const std::string& name) {
  if (const std::optional<TimeZone> zone = TimeZone::find(name.empty() ? "UTC" : name)) return *zone;
  throw Error(ErrorKind::Usage,
              fmt::format("--timezone {} is not a time zone name such as Europe/Berlin", name));
}

void readColumnsAndDesign(const TableArguments& arguments, LoadJob& job) {
  job.rules = manifest::withRules({}, arguments.rounding, arguments.offsets, arguments.zeroDates,
                                  arguments.emptyStrings);
  for (const std::string& name : arguments.exclude) job.columns.push_back({.name = name, .exclude = true});
  for (const std::string& name : arguments.asText)
    job.columns.push_back({.name = name, .asText = true, .rules = job.rules});
  for (const std::string& name : arguments.asJson)
    job.columns.push_back({.name = name, .asJson = true, .rules = job.rules});
  job.design = {.partitionBy = arguments.partitionBy, .engine = arguments.engine};
  for (const std::string& list : arguments.orderBy) {
    for (const std::string_view entry : manifest::splitExpressions(list))
      job.design.orderBy.emplace_back(entry);
  }
  job.stringLength = arguments.stringLength;
}

/// Gives each table those of the column flags that name a column of its own.
class ColumnFlags {
 public:
  ColumnFlags(sets::Servers& servers, TargetUse use, const Cancellation& cancellation)
      : servers_(servers), use_(use), cancellation_(cancellation) {}

  void keepThoseOf(LoadJob& job) {
    if (job.columns.empty()) return;
    SourceOptions options = job.sourceOptions();
    std::optional<SourceTable> source = describe(job.source, options);
    // A table that cannot be described keeps them all, and fails in its turn.
    if (source && use_ == TargetUse::Compared) {
      options.table = job.targetTable;
      if (const std::optional<SourceTable> target = describe(job.target, options))
        source->columns.insert(source->columns.end(), target->columns.begin(), target->columns.end());
    }
    std::erase_if(job.columns, [&](const ColumnOptions& column) {
      return source && findNamed(source->columns, column.name, &SourceColumn::name) == nullptr;
    });
    for (const ColumnOptions& column : job.columns) used_.insert(column.name);
  }

  void refuseUnused(const LoadJob& common) const {
    Problems problems;
    for (const ColumnOptions& column : common.columns) {
      if (used_.contains(column.name)) continue;
      problems.add(fmt::format("{} names {}, and none of the tables has such a column",
                               column.exclude  ? "--exclude"
                               : column.asText ? "--as-text"
                                               : "--as-json",
                               column.name));
    }
    problems.throwIfAny();
  }

 private:
  std::optional<SourceTable> describe(const Endpoint& endpoint, const SourceOptions& options) {
    Problems later;
    std::optional<SourceTable> table;
    collectFailure(later,
                   [&] { table = servers_.at(endpoint).source(options, cancellation_)->admit(later); });
    return table;
  }

  sets::Servers& servers_;
  const TargetUse use_;
  const Cancellation& cancellation_;
  std::set<std::string> used_;
};

std::string commandOf(const TableArguments& arguments, const LoadJob& job, const sets::LoadSet& set) {
  return fmt::format("copy\n{}\n{}\n{}\n{}\n{}\n{}\n{}", job.source.describe(), arguments.sourceTable,
                     job.target.database, arguments.targetTable, job.requireEmptyTarget,
                     scopeOf(job).describe(), set.backfill ? manifest::describeBackfill(*set.backfill) : "");
}

}  // namespace

LoadJob commonJob(const TableArguments& arguments, TargetUse use, Problems& problems) {
  const manifest::Environment environment = manifest::processEnvironment();
  LoadJob job{
      .name = "copy", .runId = arguments.invocation.runId, .exclusiveWriter = arguments.exclusiveWriter};
  const auto read = [&](const std::function<void()>& step) { collectFailure(problems, step); };
  read([&] { job.source = manifest::resolveEndpoint(arguments.sourceUrl, std::nullopt, environment); });
  read([&] { job.target = manifest::resolveEndpoint(arguments.targetUrl, std::nullopt, environment); });
  if (problems.empty()) applyReadFlags(arguments, use, job, problems);
  read([&] { job.window = windowOf(arguments); });
  read([&] { job.timeZone = timeZoneOf(arguments.timeZone); });
  if (!arguments.lockTimeout.empty())
    read([&] { job.lockTimeout = manifest::parseDurationArgument("--lock-timeout", arguments.lockTimeout); });
  if (!arguments.resumeMaxAge.empty())
    read([&] {
      job.resumeMaxAge = manifest::parseDurationArgument("--resume-max-age", arguments.resumeMaxAge);
    });
  readColumnsAndDesign(arguments, job);
  job.requireEmptyTarget = !arguments.replace && !job.window;
  job.verification = arguments.verify == "count" ? Verification::Count : Verification::Content;
  return job;
}

TableName targetOf(const std::string& typed, bool many) {
  if (typed.empty()) return {};
  const std::vector<sets::TablePattern> patterns = manifest::parseTablePatterns(typed);
  const sets::TablePattern& target = patterns.at(0);
  if (patterns.size() == 1 && target.wild && target.table.name == "*") return {target.table.schema, ""};
  if (patterns.size() == 1 && !target.wild && !many) return target.table;
  throw Error(
      ErrorKind::Usage,
      fmt::format("the target {} must be {}'schema.*' or left out; to rename tables, use a batch manifest",
                  manifest::show(typed), many ? "" : "one table, "));
}

void applyReadFlags(const TableArguments& arguments, TargetUse use, LoadJob& job, Problems& problems) {
  using Objection = std::optional<std::string> (*)(Database);
  const auto accept = [&](bool given, std::string_view flag, Objection objectTo) {
    const std::optional<std::string> objection = objectTo(job.source.kind);
    if (given && objection && (use == TargetUse::Loaded || objectTo(job.target.kind)))
      problems.add(fmt::format("{} {}", flag, *objection));
    return given;
  };
  job.sourceFinal = accept(arguments.final, "--final", manifest::objectToFinal) || job.sourceFinal;
  job.lockSource =
      accept(arguments.lockSource, "--lock-source", manifest::objectToReadMode) || job.lockSource;
  job.quietSource =
      accept(arguments.quietSource, "--quiet-source", manifest::objectToReadMode) || job.quietSource;
  if (const auto objection = manifest::objectToExclusiveWriter(job.target.kind);
      objection && arguments.exclusiveWriter)
    problems.add("--exclusive-writer " + *objection);
  if (arguments.parallelism != 0) job.limits.parallelism = arguments.parallelism;
  if (arguments.memoryLimit.empty()) return;
  collectFailure(problems, [&] {
    job.limits.memoryLimit = manifest::parseSizeArgument("--memory-limit", arguments.memoryLimit);
  });
}

sets::LoadSet readTableArguments(const TableArguments& arguments, TargetUse use, sets::Servers& servers,
                                 const Cancellation& cancellation) {
  Problems problems;
  const auto common = std::make_shared<const LoadJob>(commonJob(arguments, use, problems));
  const manifest::Invocation& flags = arguments.invocation;
  sets::LoadSet set{.name = common->name, .runId = common->runId};
  std::vector<sets::TablePattern> patterns;
  TableName target;
  collectFailure(problems, [&] { patterns = manifest::parseTablePatterns(arguments.sourceTable); });
  const bool many = sets::standForMany(patterns);
  collectFailure(problems, [&] { target = targetOf(arguments.targetTable, many); });
  if (common->window)
    collectFailure(problems, [&] {
      set.backfill = manifest::readBackfill(flags.intervalStart, flags.intervalEnd, flags.step);
    });
  problems.throwIfAny();
  set.single = !many && !set.backfill;
  set.command = commandOf(arguments, *common, set);

  ColumnFlags columnFlags(servers, use, cancellation);
  for (const TableName& source : many ? findTables(patterns, common->source, servers, {}, cancellation)
                                      : std::vector{patterns[0].table}) {
    LoadJob own = *common;
    own.sourceTable = source;
    own.targetTable = {target.schema, target.name.empty() ? source.name : target.name};
    if (many) columnFlags.keepThoseOf(own);
    const auto job = [common, source, into = own.targetTable,
                      columns = own.columns](const std::optional<sets::Interval>& window) {
      LoadJob made = *common;
      made.sourceTable = source;
      made.targetTable = into;
      made.columns = columns;
      if (window) made.window = {made.window.value().column, window->start, window->end};
      return made;
    };
    set.tables.push_back({source.describe(), job});
  }
  if (many) columnFlags.refuseUnused(*common);
  return set;
}

}  // namespace waybill::cli
