#include <fmt/core.h>

#include <algorithm>
#include <deque>

#include "cli/compare_report.h"
#include "cli/table_arguments.h"
#include "manifest/table_name_parser.h"
#include "wiring/server_at.h"

namespace waybill::cli {
namespace {

void refuseFlags(std::initializer_list<std::pair<std::string_view, bool>> flags, std::string_view reason) {
  Problems problems;
  for (const auto& [flag, given] : flags) {
    if (given) problems.add(fmt::format("{} {}", flag, reason));
  }
  problems.throwIfAny();
}

sets::LoadSet pairsOfManifest(const TableArguments& flags) {
  if (flags.sourceUrl.find("://") != std::string::npos)
    throw Error(ErrorKind::Usage, "name the table and the target's URL after the source's URL");
  refuseFlags({{"--window-column", !flags.windowColumn.empty()},
               {"--timezone", !flags.timeZone.empty()},
               {"--rounding", !flags.rounding.empty()},
               {"--offsets", !flags.offsets.empty()},
               {"--zero-dates", !flags.zeroDates.empty()},
               {"--empty-strings", !flags.emptyStrings.empty()},
               {"--exclude", !flags.exclude.empty()},
               {"--as-text", !flags.asText.empty()},
               {"--as-json", !flags.asJson.empty()}},
              "does not go with a manifest, which says that itself");
  return manifest::readManifest(flags.sourceUrl, flags.invocation, manifest::Purpose::Run,
                                manifest::processEnvironment());
}

sets::LoadSet pairsOfUrls(const TableArguments& flags, sets::Servers& servers,
                          const Cancellation& cancellation) {
  if (flags.targetUrl.empty()) throw Error(ErrorKind::Usage, "name the target's URL after the table");
  refuseFlags({{"--selector", !flags.invocation.selector.empty()},
               {"--execution-date", !flags.invocation.executionDate.empty()}},
              "goes with a manifest only");
  return readTableArguments(flags, TargetUse::Compared, servers, cancellation);
}

int exitCodeOf(const std::vector<CompareOutcome>& outcomes) {
  const auto isEqual = [](const CompareOutcome& outcome) {
    return outcome.comparison && outcome.comparison->equal;
  };
  const auto isRefused = [](const CompareOutcome& outcome) {
    return outcome.error && outcome.error->kind() == ErrorKind::Usage;
  };
  if (std::ranges::all_of(outcomes, isEqual)) return kDone;
  return std::ranges::all_of(outcomes, isRefused) ? exitCodeFor(ErrorKind::Usage) : kFailed;
}

}  // namespace

int compareCommand(const CompareArguments& arguments, Format format, const Cancellation& cancellation) {
  const TableArguments& flags = arguments.tables;
  const bool ofLoad = flags.sourceTable.empty();
  const std::vector<std::string> key =
      arguments.key.empty() ? std::vector<std::string>() : manifest::parseColumnList(arguments.key);
  sets::Servers servers(serverAt);
  const sets::LoadSet pairs = ofLoad ? pairsOfManifest(flags) : pairsOfUrls(flags, servers, cancellation);
  if (pairs.stream && pairs.stream->mode == StreamMode::Log)
    throw Error(ErrorKind::Usage, "a change log holds events, and cannot be compared with its table");
  std::deque<CompareJob> jobs;
  for (const sets::SetTable& table : pairs.tables) {
    jobs.push_back({table.job(std::nullopt), key, ofLoad, arguments.samples});
    Problems problems;
    applyReadFlags(flags, TargetUse::Compared, jobs.back().load, problems);
    problems.throwIfAny();
  }

  std::vector<CompareOutcome> outcomes;
  for (const CompareJob& job : jobs) {
    CompareOutcome& outcome = outcomes.emplace_back(CompareOutcome{job});
    try {
      outcome.comparison =
          compareTables(job, servers.at(job.load.source), servers.at(job.load.target), cancellation);
    } catch (const Error& error) {
      if (error.kind() == ErrorKind::Interrupted) throw;
      outcome.error = error;
      const std::string table = pairs.single ? "" : pairs.tables[outcomes.size() - 1].selector + ": ";
      printError(error.kind(), table + error.what());
    }
  }
  printResult(compareReport(outcomes, !pairs.single, format));
  return exitCodeOf(outcomes);
}

}  // namespace waybill::cli
