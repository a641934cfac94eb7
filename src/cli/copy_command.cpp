#include <fmt/core.h>

#include "cli/commands.h"
#include "load/load_plan.h"
#include "manifest/choices.h"
#include "manifest/connections.h"
#include "manifest/table_name_parser.h"
#include "manifest/text.h"
#include "manifest/values.h"

namespace waybill::cli {
namespace {

std::optional<Window> windowOf(const CopyArguments& arguments) {
  const int given = static_cast<int>(!arguments.windowColumn.empty()) +
                    static_cast<int>(!arguments.intervalStart.empty()) +
                    static_cast<int>(!arguments.intervalEnd.empty());
  if (given == 0) return std::nullopt;
  if (given < 3)
    throw Error(ErrorKind::Usage,
                "a window needs all of --window-column, --interval-start and --interval-end");
  const Window window{arguments.windowColumn,
                      manifest::parseTimeArgument("--interval-start", arguments.intervalStart),
                      manifest::parseTimeArgument("--interval-end", arguments.intervalEnd)};
  if (window.start >= window.end) {
    throw Error(ErrorKind::Usage, fmt::format("the window is empty: its start {} is not before its end {}",
                                              formatInstant(window.start), formatInstant(window.end)));
  }
  return window;
}

TimeZone timeZoneOf(const std::string& name) {
  if (const std::optional<TimeZone> zone = TimeZone::find(name.empty() ? "UTC" : name)) return *zone;
  throw Error(ErrorKind::Usage,
              fmt::format("--timezone {} is not a time zone name such as Europe/Berlin", name));
}

void readColumnsAndDesign(const CopyArguments& arguments, LoadJob& job) {
  job.rules = manifest::withRules({}, arguments.rounding, arguments.offsets, arguments.zeroDates);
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

void refuseUnsuitedFlags(const LoadJob& job, Problems& problems) {
  const auto check = [&](bool given, std::string_view flag, const std::optional<std::string>& objection) {
    if (given && objection) problems.add(fmt::format("{} {}", flag, *objection));
  };
  check(job.sourceFinal, "--final", manifest::objectToFinal(job.source.kind));
  check(job.lockSource, "--lock-source", manifest::objectToReadMode(job.source.kind));
  check(job.quietSource, "--quiet-source", manifest::objectToReadMode(job.source.kind));
  check(job.exclusiveWriter, "--exclusive-writer", manifest::objectToExclusiveWriter(job.target.kind));
}

LoadJob jobOf(const CopyArguments& arguments) {
  const manifest::Environment environment = manifest::processEnvironment();
  LoadJob job{.name = "copy",
              .runId = arguments.runId,
              .sourceFinal = arguments.final,
              .lockSource = arguments.lockSource,
              .quietSource = arguments.quietSource,
              .exclusiveWriter = arguments.exclusiveWriter};
  Problems problems;
  const auto read = [&](const std::function<void()>& step) { collectFailure(problems, step); };
  read([&] { job.source = manifest::resolveEndpoint(arguments.sourceUrl, std::nullopt, environment); });
  read([&] { job.target = manifest::resolveEndpoint(arguments.targetUrl, std::nullopt, environment); });
  if (problems.empty()) refuseUnsuitedFlags(job, problems);
  read([&] { job.sourceTable = manifest::parseTableName(arguments.sourceTable); });
  job.targetTable.name = job.sourceTable.name;
  if (!arguments.targetTable.empty())
    read([&] { job.targetTable = manifest::parseTableName(arguments.targetTable); });
  read([&] { job.window = windowOf(arguments); });
  read([&] { job.timeZone = timeZoneOf(arguments.timeZone); });
  if (!arguments.memoryLimit.empty())
    read([&] {
      job.limits.memoryLimit = manifest::parseSizeArgument("--memory-limit", arguments.memoryLimit);
    });
  if (!arguments.lockTimeout.empty())
    read([&] { job.lockTimeout = manifest::parseDurationArgument("--lock-timeout", arguments.lockTimeout); });
  problems.throwIfAny();

  readColumnsAndDesign(arguments, job);
  job.requireEmptyTarget = !arguments.replace && !job.window;
  job.limits.parallelism = arguments.parallelism;
  job.verification = arguments.verify == "count" ? Verification::Count : Verification::Content;
  return job;
}

}  // namespace

int copyCommand(const CopyArguments& arguments, const OutputOptions& output,
                const Cancellation& cancellation) {
  return loadAndReport(jobOf(arguments), nullptr, output, cancellation);
}

}  // namespace waybill::cli
