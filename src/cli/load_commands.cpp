#include <fmt/core.h>

#include "cli/commands.h"
#include "cli/files.h"
#include "cli/load_json.h"
#include "cli/load_list.h"
#include "cli/load_summary.h"
#include "cli/progress_line.h"
#include "cli/set_summary.h"
#include "cli/stream_commands.h"
#include "cli/table_arguments.h"
#include "load/load.h"
#include "sets/set_load.h"
#include "wiring/server_at.h"

namespace waybill::cli {
namespace {

/// Prints a report, and keeps it in --output-dir.
class Reporter {
 public:
  explicit Reporter(const OutputOptions& output) : output_(output) {
    if (!output.directory.empty()) makeDirectory(output.directory);
  }

  void save(const Render& render) const { saveReport(output_.directory, render); }

  /// Gives the exit code. `textSaysMore` than the error does.
  int conclude(const Render& render, const std::optional<LoadFailure>& failure, bool textSaysMore) const {
    if (!failure) {
      // The evidence is saved already, as a step of the run.
      deliverReport(output_.format, "", render);
      return kDone;
    }
    printError(failure->kind, fmt::format("{}\n{}", failure->message, failure->advice));
    const auto attempt = [&](const auto& write) {
      try {
        write();
      } catch (const Error& second) {
        if (second.what() != failure->message) printMessage(fmt::format("warning: {}", second.what()));
      }
    };
    if (output_.format != Format::Text || textSaysMore) attempt([&] { printResult(render(output_.format)); });
    attempt([&] { save(render); });
    return exitCodeFor(failure->kind);
  }

 private:
  const OutputOptions& output_;
};

/// What `copy` and `run` share.
struct Command {
  const ManifestArguments* manifest;  ///< Null for `copy`.
  const OutputOptions& output;
  sets::Servers& servers;
  const Cancellation& cancellation;

  int load(const sets::LoadSet& set) const {
    if (output.list) return listLoads(set, manifest, servers, output.format, cancellation);
    if (output.plan) return planLoads(set, servers, output.format, cancellation);
    return set.single ? loadOne(set.firstJob()) : loadMany(set);
  }

  int loadOne(const LoadJob& job) const {
    const auto rendererOf = [&](const LoadReport& report) {
      return [&](Format format) {
        return format == Format::Json ? loadJson(job, manifest, report) : loadSummary(job, report, format);
      };
    };
    refuseCopyOntoItself(job, servers, cancellation);
    const auto source = servers.at(job.source).source(job.sourceOptions(), cancellation);
    const auto sink = servers.at(job.target).sink(job.sinkOptions(), cancellation);
    const Reporter reporter(output);
    LoadObserver observer;
    observer.saveEvidence = [&](const LoadReport& report) { reporter.save(rendererOf(report)); };
    LoadReport report;
    {
      ProgressLine progress([&](double seconds) { return describeProgress(observer.progress, seconds); },
                            output.quiet);
      observer.note = [&](const std::string& message) { progress.note(message); };
      report = runLoad(job, *source, *sink, observer, cancellation);
    }
    for (const std::string& warning : report.warnings) printMessage("warning: " + warning);
    return reporter.conclude(rendererOf(report), report.failure, false);
  }

  int loadMany(const sets::LoadSet& set) const {
    const auto rendererOf = [&](const sets::SetReport& report) {
      return [&](Format format) {
        return format == Format::Json ? setJson(set, manifest, report) : setSummary(set, report, format);
      };
    };
    const Reporter reporter(output);
    sets::SetObserver observer;
    observer.saveEvidence = [&](const sets::SetReport& report) { reporter.save(rendererOf(report)); };
    sets::SetReport report;
    {
      const std::string_view noun = set.backfill ? "windows" : "tables";
      ProgressLine progress(
          [&](double seconds) { return describeProgress(observer.progress, noun, seconds); }, output.quiet);
      observer.note = [&](const std::string& message) { progress.note(message); };
      report = runSet(set, servers, observer, cancellation);
    }
    for (const sets::TableReport& table : report.tables) {
      for (const std::string& warning : table.warnings)
        printMessage(fmt::format("warning: {}: {}", table.target, warning));
    }
    return reporter.conclude(rendererOf(report), report.failure, !report.tables.empty());
  }
};

}  // namespace

int copyCommand(const TableArguments& arguments, const OutputOptions& output,
                const Cancellation& cancellation) {
  sets::Servers servers(serverAt);
  return Command{nullptr, output, servers, cancellation}.load(
      readTableArguments(arguments, TargetUse::Loaded, servers, cancellation));
}

int runCommand(const ManifestArguments& arguments, const OutputOptions& output,
               const Cancellation& cancellation) {
  const sets::LoadSet set = manifest::readManifest(arguments.path, arguments.invocation,
                                                   manifest::Purpose::Run, manifest::processEnvironment());
  if (const auto streams = streamsIn(set, arguments, cancellation); streams && !output.list)
    return replicateCommand(*streams, arguments.follow, output, cancellation);
  sets::Servers servers(serverAt);
  return Command{&arguments, output, servers, cancellation}.load(set);
}

}  // namespace waybill::cli
