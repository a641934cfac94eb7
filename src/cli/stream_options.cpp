#include "cli/stream_options.h"

#include "cli/table_options.h"

namespace waybill::cli {
namespace {

constexpr const char* kStream = "A stream";

CLI::Validator positive() {
  return CLI::Range(int64_t{1}, int64_t{INT32_MAX});
}

}  // namespace

void addStreamOptions(CLI::App& command, StreamArguments& arguments, bool required) {
  CLI::Option* target =
      command.add_option("TARGET_URL", arguments.tables.targetUrl, "The URL of the stream's target")
          ->required(required);
  const size_t earlier = command.get_options().size();
  command.add_option("TARGET_TABLE", arguments.tables.targetTable, kTargetHelp);
  command.add_option("--backend", arguments.backend, "cdc for SQL Server and binlog for MariaDB by default")
      ->check(CLI::IsMember({"cdc", "change-tracking", "binlog"}))
      ->group(kStream);
  command.add_option("--mode", arguments.mode, "Keep the current rows (the default), or a row per change")
      ->check(CLI::IsMember({"mirror", "log"}))
      ->group(kStream);
  command.add_option("--key", arguments.key, "For a log: the columns that identify a row, with commas")
      ->group(kStream);
  command
      .add_option("--pipeline", arguments.pipeline, "Names the stream; a log goes on from that name's offset")
      ->group(kStream);
  command.add_option("--capture-instance", arguments.captureInstance, "CDC: read this one")->group(kStream);
  command
      .add_option("--batch-rows", arguments.batchRows,
                  "A batch ends with the transaction that reaches this; 500,000 by default")
      ->check(positive())
      ->group(kStream);
  command
      .add_option("--poll-interval", arguments.pollInterval, "Between reads once caught up; 500ms by default")
      ->group(kStream);
  addStreamLoadOptions(command, arguments.tables);
  const std::vector<CLI::Option*> options = command.get_options();
  for (size_t i = earlier + 1; !required && i < options.size(); ++i) options[i]->needs(target);
}

void addResnapshotFlag(CLI::App& command, FollowArguments& arguments) {
  command.add_flag("--resnapshot", arguments.resnapshot, "Start again from a new snapshot")->group(kStream);
}

void addFollowOptions(CLI::App& command, FollowArguments& arguments) {
  command.add_flag("--follow", arguments.follow, "Go on until a signal, instead of ending once caught up")
      ->group(kStream);
  addResnapshotFlag(command, arguments);
  command.add_option("--log-format", arguments.logFormat, "Of the lines on stderr; text by default")
      ->check(CLI::IsMember({"text", "json"}))
      ->group(kStream);
  command.add_option("--metrics-address", arguments.metricsAddress, "Serve Prometheus metrics there")
      ->type_name("HOST:PORT")
      ->group(kStream);
  command.add_option("--metrics-file", arguments.metricsFile, "Keep Prometheus metrics in this file")
      ->type_name("PATH")
      ->group(kStream);
}

void addCdcRuntimeOptions(CLI::App& command, CdcRuntimeArguments& arguments) {
  const auto require = [&](const char* name, std::string& value, const char* purpose) {
    return command.add_option(name, value, purpose)->required();
  };
  const auto offer = [&](const char* name, auto& value, const char* purpose) {
    return command.add_option(name, value, purpose)->capture_default_str();
  };
  command.add_option("--mode", "waybill has no local mode")->required()->check(CLI::IsMember({"live"}));
  command.add_option("--source", "The source's database")->required()->check(CLI::IsMember({"mssql"}));
  command.add_option("--sink", "The log's database")->required()->check(CLI::IsMember({"clickhouse"}));
  require("--backend", arguments.backend, "Where the changes come from")
      ->check(CLI::IsMember({"mssql_cdc", "mssql_change_tracking"}));
  require("--pipeline-name", arguments.pipeline, "Under which the offset is stored");
  require("--source-schema", arguments.source.schema, "Unquoted");
  require("--source-table", arguments.source.name, "Unquoted");
  require("--target-dataset", arguments.targetDataset, "The log: table or database.table");
  command.add_option("--unique-key", arguments.uniqueKey, "A column of the events' key; may be repeated")
      ->required()
      ->allow_extra_args(false);
  command
      .add_option("--change-tracking-key", arguments.changeTrackingKey,
                  "Not needed: the table's primary key is read from the server")
      ->allow_extra_args(false);
  require("--source-connection-id", arguments.sourceConnection, "A connection id");
  require("--sink-connection-id", arguments.sinkConnection, "A connection id");
  offer("--credentials-source", arguments.credentialsSource, "Which variables hold the connections")
      ->check(CLI::IsMember({"env", "airflow"}));
  offer("--state-schema", arguments.state.schema, "Of the offset table, in the source");
  offer("--state-table", arguments.state.name, "The offset table");
  offer("--capture-instance", arguments.captureInstance, "CDC: read this one");
  offer("--max-changes", arguments.maxChanges, "The tick ends with the transaction that reaches this")
      ->check(positive());
  command.add_option("--poison-mode", "An event that cannot be logged always stops the tick")
      ->check(CLI::IsMember({"fail_closed"}));
  offer("--output-dir", arguments.directory, "For cdc_runtime_run.json and cdc_runtime_run.md");
}

}  // namespace waybill::cli
