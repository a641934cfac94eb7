#include <algorithm>

#include "cli/files.h"
#include "cli/stream_commands.h"
#include "cli/stream_metrics.h"
#include "cli/stream_report.h"
#include "core/thread_group.h"
#include "wiring/server_at.h"

namespace waybill::cli {
namespace {

using replicate::TableProgress;

constexpr std::chrono::seconds kMetricsInterval{1};
constexpr uint64_t kIntervalsPerProgressLine = 30;

int exitCodeOf(const std::vector<TableProgress>& tables, bool interrupted, bool follows) {
  const auto failed = [](const TableProgress& table) { return table.failure.has_value(); };
  const auto onlyRefused = [](const TableProgress& table) {
    return !table.failure || table.failure->kind() == ErrorKind::Usage;
  };
  if (interrupted && !follows) return exitCodeFor(ErrorKind::Interrupted);
  if (std::ranges::none_of(tables, failed)) return kDone;
  return std::ranges::all_of(tables, onlyRefused) ? exitCodeFor(ErrorKind::Usage) : kFailed;
}

class Replication {
 public:
  Replication(const FollowArguments& arguments, const StreamLog& log)
      : arguments_(arguments),
        log_(log),
        monitor_([&log](auto event, const TableProgress& table, const std::string& message) {
          log.event(event, table, message);
        }),
        metrics_(monitor_, arguments.metricsAddress, arguments.metricsFile) {}

  /// False if it was interrupted.
  bool run(const MakeStreams& make, const Cancellation& cancellation) {
    ThreadGroup reporter(cancellation);
    reporter.start([&] { report(reporter.cancellation()); });
    try {
      sets::Servers servers(serverAt);
      replicate::ReplicateJob job = make(servers);
      job.follow = arguments_.follow;
      job.resnapshot = arguments_.resnapshot;
      replicate::run(job, servers.at(job.source), servers.at(job.target), monitor_, cancellation);
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::Interrupted) throw;
      return false;
    }
    return true;
  }

  /// A stream matters more than its metrics, so this only warns, and once until it has worked again.
  void saveMetrics() {
    try {
      metrics_.writeFile();
      hasWarned_ = false;
    } catch (const Error& error) {
      if (!std::exchange(hasWarned_, true)) log_.warning(error.what());
    }
  }

  std::vector<TableProgress> tables() const { return monitor_.tables(); }

 private:
  void report(const Cancellation& stop) {
    for (uint64_t interval = 1;; ++interval) {
      stop.sleepFor(kMetricsInterval);
      saveMetrics();
      if (interval % kIntervalsPerProgressLine != 0) continue;
      for (const TableProgress& table : tables()) log_.progress(table);
    }
  }

  const FollowArguments& arguments_;
  const StreamLog& log_;
  replicate::Monitor monitor_;
  const StreamMetrics metrics_;
  bool hasWarned_ = false;
};

}  // namespace

std::optional<MakeStreams> streamsIn(const sets::LoadSet& set, const ManifestArguments& arguments,
                                     const Cancellation& cancellation) {
  if (set.stream && !set.runId.empty())
    throw Error(ErrorKind::Usage, "--run-id does not go with a stream, which goes on from its checkpoint");
  if (set.stream) return [&](sets::Servers& servers) { return streamsOf(set, servers, cancellation); };
  if (arguments.follow == FollowArguments{}) return std::nullopt;
  throw Error(ErrorKind::Usage,
              "--follow, --resnapshot, --log-format and the metrics need a stream: set sink.strategy.mode to "
              "cdc_apply or cdc_log");
}

int replicateCommand(const MakeStreams& make, const FollowArguments& arguments, const OutputOptions& output,
                     const Cancellation& cancellation) {
  const StreamLog log(arguments.logFormat == "json", arguments.follow, output.quiet);
  try {
    if (!output.directory.empty()) makeDirectory(output.directory);
    Replication replication(arguments, log);
    const bool interrupted = !replication.run(make, cancellation);
    replication.saveMetrics();
    const std::vector<TableProgress> tables = replication.tables();
    if (interrupted && !arguments.follow)
      log.error("interrupted; the same command goes on from the last batch");
    deliverReport(output.format, output.directory,
                  [&](Format format) { return streamReport(tables, format); });
    return exitCodeOf(tables, interrupted, arguments.follow);
  } catch (const Error& error) {
    if (arguments.logFormat != "json") throw;
    log.error(error.what());
    return exitCodeFor(error.kind());
  }
}

}  // namespace waybill::cli
