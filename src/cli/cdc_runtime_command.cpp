#include <fmt/core.h>

#include "cli/cdc_runtime.h"
#include "cli/files.h"
#include "cli/stream_commands.h"
#include "cli/stream_report.h"
#include "manifest/choices.h"
#include "manifest/connections.h"
#include "manifest/text.h"
#include "replicate/log_rows.h"
#include "wiring/server_at.h"

namespace waybill::cli {
namespace {

/// dpone knows no quotes here.
TableName datasetOf(const std::string& typed) {
  const manifest::Words parts = manifest::split(typed, '.');
  if (parts.empty() || parts.size() > 2) {
    throw Error(ErrorKind::Usage, fmt::format("--target-dataset must be table or database.table, not {}",
                                              manifest::show(typed)));
  }
  return {parts.size() == 2 ? std::string(parts[0]) : "", std::string(parts.back())};
}

Endpoint connectionOf(const std::string& id, const std::string& store, Database kind) {
  Endpoint endpoint = manifest::resolveConnection(id, store, kind, manifest::processEnvironment());
  if (endpoint.kind == kind) return endpoint;
  throw Error(ErrorKind::Usage,
              fmt::format("the connection {} is to {}, and must be to {}", id,
                          manifest::productName(endpoint.kind), manifest::productName(kind)));
}

sets::LoadSet setOf(const CdcRuntimeArguments& arguments) {
  LoadJob load{
      .name = arguments.pipeline,
      .source = connectionOf(arguments.sourceConnection, arguments.credentialsSource, Database::SqlServer),
      .sourceTable = arguments.source,
      .target = connectionOf(arguments.sinkConnection, arguments.credentialsSource, Database::ClickHouse),
      .targetTable = datasetOf(arguments.targetDataset),
      .design = {.key = arguments.uniqueKey}};
  const std::optional<Backend> backend = manifest::backendNamed(arguments.backend);
  return {.name = load.name,
          .tables = {{load.name, [load](const auto& /*window*/) { return load; }}},
          .stream =
              sets::StreamOptions{.mode = StreamMode::Log,
                                  .backend = backend,
                                  .captureInstance = backend == Backend::Cdc ? arguments.captureInstance : "",
                                  .batchRows = arguments.maxChanges,
                                  .offsetTable = arguments.state}};
}

}  // namespace

int cdcRuntimeCommand(const CdcRuntimeArguments& arguments, Format format, const Cancellation& cancellation) {
  const sets::LoadSet set = setOf(arguments);
  makeDirectory(arguments.directory);
  CdcRuntimeTick tick{{arguments.pipeline, set.stream.value().backend.value(), arguments.source,
                       datasetOf(arguments.targetDataset)}};
  replicate::BatchHash hash;
  const StreamLog log(false, false, false);
  replicate::Monitor monitor([&](auto event, const auto& table, const std::string& message) {
    log.event(event, table, message);
    if (event != replicate::Monitor::Event::Retry || table.batches > 0) return;
    hash.finish();
    tick.events = tick.deletions = 0;
  });
  std::optional<Error> failure;
  try {
    sets::Servers servers(serverAt);
    replicate::ReplicateJob job = streamsOf(set, servers, cancellation);
    job.singleTick = true;
    job.bareStreamId = tick.identity.target.schema.empty();
    job.onEvents = [&](const Batch& events) {
      tick.events += events.rows;
      for (size_t row = 0; row < events.rows; ++row) {
        hash.add(events.columns[replicate::kEventHash].at<std::string_view>(row));
        tick.deletions += events.columns[replicate::kDeleted].at<int64_t>(row);
      }
    };
    replicate::run(job, servers.at(job.source), servers.at(job.target), monitor, cancellation);
  } catch (const Error& error) {
    log.error(error.what());
    failure = error;
  }
  if (const auto tables = monitor.tables(); !tables.empty()) tick.progress = tables[0];
  if (failure) tick.progress.failure = failure;
  tick.batchHash = hash.finish();

  const Render render = [&](Format form) { return cdcRuntimeReport(arguments, tick, form); };
  deliverReport(format, arguments.directory, render, "cdc_runtime_run");
  return tick.progress.failure ? exitCodeFor(tick.progress.failure->kind()) : kDone;
}

}  // namespace waybill::cli
