#include "cli/table_options.h"

#include "manifest/choices.h"
#include "manifest/text.h"

namespace waybill::cli {
namespace {

CLI::Option* addTimeZoneOption(CLI::App& command, TableArguments& arguments) {
  return command.add_option("--timezone", arguments.timeZone,
                            "What columns without a zone hold; UTC by default");
}

void addLockTimeoutOption(CLI::App& command, TableArguments& arguments) {
  command.add_option("--lock-timeout", arguments.lockTimeout,
                     "How long to wait for the target's lock; 60s by default");
}

void addWindowOptions(CLI::App& command, TableArguments& arguments) {
  const char* group = "A window";
  command
      .add_option("--window-column", arguments.windowColumn, "Only the rows with this column in the interval")
      ->group(group);
  command.add_option("--interval-start", arguments.invocation.intervalStart, "The first instant, ISO 8601")
      ->group(group);
  command.add_option("--interval-end", arguments.invocation.intervalEnd, "The first instant after it")
      ->group(group);
  addTimeZoneOption(command, arguments)->group(group);
}

void addReadOptions(CLI::App& command, TableArguments& arguments) {
  const char* group = "Reading";
  command
      .add_flag("--final", arguments.final,
                "ClickHouse: read a Replacing, Summing or Collapsing table with FINAL")
      ->group(group);
  command
      .add_flag("--lock-source", arguments.lockSource,
                "Where there are no snapshots, keep writers out during the read")
      ->group(group);
  command
      .add_flag("--quiet-source", arguments.quietSource,
                "Nothing writes to the table, so it may be read without one snapshot")
      ->group(group);
}

void addLimitOptions(CLI::App& command, TableArguments& arguments) {
  command
      .add_option("--parallelism", arguments.parallelism, "Workers, for all tables together; 4 by default")
      ->check(CLI::Range(1, 64));
  command.add_option("--memory-limit", arguments.memoryLimit, "Such as 256MiB; 1GiB by default");
}

void addValueOptions(CLI::App& command, TableArguments& arguments) {
  const auto addRule = [&](const char* name, std::string& word, std::string_view words, const char* purpose) {
    const manifest::Words choices = manifest::split(words, ' ');
    command.add_option(name, word, purpose)
        ->check(CLI::IsMember(std::vector<std::string>(choices.begin(), choices.end())))
        ->group("Values");
  };
  addRule("--rounding", arguments.rounding, manifest::kRoundingWords,
          "For digits that the target has no room for");
  addRule("--offsets", arguments.offsets, manifest::kOffsetsWords,
          "For UTC offsets that the target has no room for");
  addRule("--zero-dates", arguments.zeroDates, manifest::kZeroDatesWords,
          "For zero dates, if the target has none");
  addRule("--empty-strings", arguments.emptyStrings, manifest::kEmptyStringsWords,
          "For empty text and bytes, which ColumnStore 6 lacks");
  const auto addColumns = [&](const char* name, std::vector<std::string>& columns, const char* purpose) {
    command.add_option(name, columns, purpose)->type_name("COLUMN")->allow_extra_args(false)->group("Values");
  };
  addColumns("--exclude", arguments.exclude, "Leave this column out; may be repeated");
  addColumns("--as-text", arguments.asText, "The target has this column as text; may be repeated");
  addColumns("--as-json", arguments.asJson,
             "The target has this nested column as JSON text; may be repeated");
}

void addDesignOptions(CLI::App& command, TableArguments& arguments) {
  const char* group = "A table that is created";
  command
      .add_option("--order-by", arguments.orderBy,
                  "Columns or expressions, with commas; the source's key by default")
      ->allow_extra_args(false)
      ->group(group);
  command.add_option("--partition-by", arguments.partitionBy, "In the target's SQL")->group(group);
  command.add_option("--engine", arguments.engine, "The table engine, in ClickHouse or MariaDB")
      ->group(group);
  command
      .add_option("--string-length", arguments.stringLength,
                  "For string columns whose source declares no length")
      ->check(CLI::Range(1, INT32_MAX))
      ->group(group);
}

}  // namespace

void addCopyOptions(CLI::App& command, TableArguments& arguments) {
  command.add_option("SOURCE_URL", arguments.sourceUrl, kUrlHelp)->required();
  command.add_option("TABLE", arguments.sourceTable, kTablesHelp)->required();
  command.add_option("TARGET_URL", arguments.targetUrl, "As SOURCE_URL")->required();
  command.add_option("TARGET_TABLE", arguments.targetTable, kTargetHelp);
  command.add_flag("--replace", arguments.replace, "Replace all the target's rows");
  command.add_flag("--exclusive-writer", arguments.exclusiveWriter,
                   "Only waybill writes to the target table");
  command.add_option("--run-id", arguments.invocation.runId, kRunIdHelp);
  command.add_option("--verify", arguments.verify, "What to compare before publishing; content by default")
      ->check(CLI::IsMember({"content", "count"}));
  addLimitOptions(command, arguments);
  addLockTimeoutOption(command, arguments);
  command.add_option("--resume-max-age", arguments.resumeMaxAge,
                     "How long a rerun trusts what a failed run has left; 1h by default");
  addWindowOptions(command, arguments);
  command.add_option("--step", arguments.invocation.step, kStepHelp)->group("A window");
  addReadOptions(command, arguments);
  addValueOptions(command, arguments);
  addDesignOptions(command, arguments);
}

void addStreamLoadOptions(CLI::App& command, TableArguments& arguments) {
  addLimitOptions(command, arguments);
  addLockTimeoutOption(command, arguments);
  addTimeZoneOption(command, arguments);
  addReadOptions(command, arguments);
  command.remove_option(command.get_option("--final"));
  addValueOptions(command, arguments);
  addDesignOptions(command, arguments);
}

void addCompareOptions(CLI::App& command, CompareArguments& arguments) {
  TableArguments& tables = arguments.tables;
  command
      .add_option("JOB_OR_URL", tables.sourceUrl,
                  "A manifest; or the source's URL, variable or connection id")
      ->required();
  command.add_option("TABLE", tables.sourceTable, kTablesHelp);
  command.add_option("TARGET_URL", tables.targetUrl, kUrlHelp);
  command.add_option("TARGET_TABLE", tables.targetTable, kTargetHelp);
  command.add_option("--key", arguments.key,
                     "The columns that pair rows, with commas; a table's key by default");
  command.add_option("--samples", arguments.samples, "How many rows that differ to show")
      ->check(CLI::Range(0, 1000))
      ->capture_default_str();
  addLimitOptions(command, tables);
  command.add_option("--selector", tables.invocation.selector, kSelectorHelp);
  command.add_option("--execution-date", tables.invocation.executionDate,
                     "For a manifest; or DPONE_LOGICAL_DATE");
  addWindowOptions(command, tables);
  addReadOptions(command, tables);
  addValueOptions(command, tables);
}

}  // namespace waybill::cli
