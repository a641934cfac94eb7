#include "cli/app.h"

#include <fmt/core.h>

#include <CLI/CLI.hpp>
#include <csignal>
#include <sstream>

#include "cli/build_info.h"
#include "cli/commands.h"
#include "cli/completion.h"
#include "cli/dbt_check.h"
#include "cli/man_page.h"
#include "cli/stream_options.h"
#include "cli/supervision.h"
#include "cli/table_options.h"
#include "manifest/json_schema.h"

namespace waybill::cli {
namespace {

Cancellation interruption;

/// The first signal asks for a clean stop. A second of the same kind ends the process at once.
void watchSignals() {
  struct sigaction action {};
  action.sa_handler = [](int) { interruption.request(); };
  action.sa_flags = SA_RESETHAND | SA_RESTART;
  sigaction(SIGINT, &action, nullptr);
  sigaction(SIGTERM, &action, nullptr);
  std::signal(SIGPIPE, SIG_IGN);
}

/// A URL that stands in the wrong place would be quoted in the complaint, password and all.
std::string withoutUrls(std::string message, int argc, char** argv) {
  for (int i = 1; i < argc; ++i) {
    std::string_view url = argv[i];
    if (url.find("://") == std::string_view::npos || url.find_first_of("@?") == std::string_view::npos)
      continue;
    if (url.starts_with("--")) url.remove_prefix(url.find('=') + 1);
    for (size_t at = message.find(url); at != std::string::npos; at = message.find(url))
      message.replace(at, url.size(), "<URL>");
  }
  return message;
}

/// Names only an option, since anything else may be a password, or the rest of one that had a space.
std::string describeExtras(const std::vector<std::string>& extras) {
  for (const std::string& extra : extras) {
    const std::string name = extra.substr(0, extra.find('='));
    if (name.starts_with("--") && name.find('@') == std::string::npos) return "there is no option " + name;
  }
  return "there are too many arguments, or one with a space lacks its quotes";
}

std::string refuseUrl(const std::string& text) {
  return text.find("://") == std::string::npos
             ? ""
             : "a URL does not belong here; check the order of the arguments";
}

class CommandLine {
 public:
  CommandLine() {
    app_.set_version_flag("--version", fmt::format("waybill {} ({})", kVersion, kCommit));
    app_.require_subcommand(1);
    CLI::App& copy = addCommand("copy", "Load tables without a manifest; creates those that are missing",
                                "waybill copy clickhouse://reader:secret@ch.example/shop orders "
                                "mssql://loader:secret@db.example/sales",
                                [this] { return copyCommand(copy_, output_, interruption); });
    addCopyOptions(copy, copy_);
    addLoadOutputOptions(copy);
    CLI::App& run =
        addManifestCommand("run", "Run the loads that a manifest describes, or finish its last run",
                           "waybill run orders.yaml --interval-end 2026-09-10",
                           [this] { return runCommand(manifest_, output_, interruption); });
    addIntervalOptions(run);
    addLoadOutputOptions(run);
    for (CLI::App* command : {&copy, &run})
      command->add_flag("--list", output_.list, "List the tables and windows instead of loading them");
    copy.add_flag("--plan", output_.plan, "Show what it would do, or why it cannot run; writes nothing")
        ->excludes("--list");
    addFollowOptions(run, manifest_.follow);
    addReplicateCommand();
    CLI::App& plan = addManifestCommand(
        "plan", "Show what a manifest or a stream would do, or why it cannot run; writes nothing",
        "waybill plan orders.yaml",
        [this] {
          return namesStream() ? inspect(StreamView::Plan)
                               : planCommand(manifest_, output_.format, interruption);
        },
        "JOB_OR_URL", "The manifest; or the URL of a stream's source");
    addIntervalOptions(plan);
    CLI::Option* planned = plan.add_option("TABLE", table_, "After a URL: the stream's tables");
    addStreamOptions(plan, stream_, false);
    planned->needs("TARGET_URL");
    addResnapshotFlag(plan, manifest_.follow);
    CLI::App& status = addJournalCommand(
        "status", "List the runs of a target, and what to do about each; or show where streams stand",
        "waybill status orders.yaml\n  waybill status MSSQL dbo.orders CLICKHOUSE", [this] {
          return namesStream() ? inspect(StreamView::Status)
                               : statusCommand(manifest_, table_, output_.format, interruption);
        });
    addStreamOptions(status, stream_, false);
    addJournalCommand("abort", "End the stopped, unpublished runs of a target, and drop their stages",
                      "waybill abort MSSQL dbo.orders",
                      [this] { return abortCommand(manifest_, table_, output_.format, interruption); });
    addCompareOptions(addCommand("compare", "Tell whether two tables hold the same rows; writes nothing",
                                 "waybill compare MSSQL dbo.orders CLICKHOUSE orders",
                                 [this] { return compareCommand(compare_, output_.format, interruption); }),
                      compare_);
    addCommand("ping", "Log in to a server and show its version",
               "waybill ping mssql://loader:secret@db.example/sales",
               [this] { return pingCommand(url_, output_.format, interruption); })
        .add_option("URL", url_, kUrlHelp)
        ->required();
    dbt_.emplace(app_, std::bind_front(&CommandLine::addCommand, this), output_, interruption);
    addOpsCommand();
    addReferenceCommands();
    inheritExamples(app_);
    refuseMisplacedUrls(app_);
  }

  int run(int argc, char** argv) {
    try {
      app_.parse(argc, argv);
    } catch (const CLI::ExtrasError&) {
      throw Error(ErrorKind::Usage, describeExtras(app_.remaining(true)) + "; see `waybill --help`");
    } catch (const CLI::ParseError& error) {
      if (error.get_exit_code() != 0)
        throw Error(ErrorKind::Usage, fmt::format("{}; see `waybill --help`", error.what()));
      std::ostringstream helpOrVersion;
      app_.exit(error, helpOrVersion);
      printResult(helpOrVersion.str());
      return kDone;
    }
    return chosen_();
  }

 private:
  /// Any other value may be shown in reports or stored in the journal.
  static void refuseMisplacedUrls(CLI::App& parent) {
    for (CLI::App* command : parent.get_subcommands({})) {
      for (CLI::Option* option : command->get_options()) {
        if (!option->get_name().ends_with("URL")) option->check(refuseUrl);
      }
      refuseMisplacedUrls(*command);
    }
  }

  /// A group of commands shows the example of its first.
  static void inheritExamples(CLI::App& group) {
    for (CLI::App* command : group.get_subcommands({})) {
      inheritExamples(*command);
      if (group.get_footer().empty()) group.footer(command->get_footer());
    }
  }

  bool namesStream() const { return !stream_.tables.targetUrl.empty(); }

  MakeStreams streams() {
    stream_.tables.sourceUrl = manifest_.path;
    stream_.tables.sourceTable = table_;
    return [this](sets::Servers& servers) { return streamsOf(stream_, servers, interruption); };
  }

  int inspect(StreamView view) {
    return inspectStreams(streams(), view, manifest_.follow.resnapshot, output_.format, interruption);
  }

  void addReplicateCommand() {
    CLI::App& command =
        addCommand("replicate", "Copy tables, and then their changes, exactly once",
                   "waybill replicate MSSQL 'sales.*' CLICKHOUSE --follow",
                   [this] { return replicateCommand(streams(), manifest_.follow, output_, interruption); });
    command.add_option("SOURCE_URL", manifest_.path, kUrlHelp)->required();
    command.add_option("TABLE", table_, kTablesHelp)->required();
    addStreamOptions(command, stream_, true);
    addFollowOptions(command, manifest_.follow);
    addLoadOutputOptions(command);
  }

  void addOpsCommand() {
    CLI::App& ops = *app_.add_subcommand("ops", "dpone's operations")->require_subcommand(1);
    addCdcRuntimeOptions(
        addCommand(
            "cdc-runtime-run", "Append one batch of SQL Server's changes to a log in ClickHouse",
            "waybill ops cdc-runtime-run --mode live --source mssql --sink clickhouse --backend mssql_cdc "
            "\\\n"
            "    --pipeline-name orders-cdc --source-schema dbo --source-table orders --unique-key id \\\n"
            "    --target-dataset analytics.orders_cdc --source-connection-id erp --sink-connection-id dwh",
            [this] { return cdcRuntimeCommand(tick_, output_.format, interruption); }, &ops),
        tick_);
  }

  void addReferenceCommands() {
    const auto add = [this](const char* name, const char* purpose, const char* example,
                            std::function<std::string()> text) -> CLI::App& {
      return addBareCommand(app_, name, purpose, example, [text = std::move(text)] {
        printResult(text());
        return kDone;
      });
    };
    add("schema", "Print the JSON Schema of manifests, for editors and checks",
        "waybill schema > waybill.schema.json", manifest::jsonSchema);
    add("completion", "Print the script that completes waybill's commands in a shell",
        "waybill completion bash > ~/.local/share/bash-completion/completions/waybill",
        [this] { return completionScript(shell_, outlineOf(app_)); })
        .add_option("SHELL", shell_, "The shell that is to load it")
        ->required()
        ->check(CLI::IsMember(completedShells()));
    add("man", "Print the manual page", "waybill man | man -l -",
        [this] { return manPage(outlineOf(app_)); });
  }

  CLI::App& addBareCommand(CLI::App& parent, const char* name, const char* purpose, std::string_view example,
                           std::function<int()> action) {
    CLI::App& command = *parent.add_subcommand(name, purpose);
    command.footer(fmt::format("{}{}", kExampleHeading, example));
    command.callback([this, action = std::move(action)] { chosen_ = action; });
    return command;
  }

  CLI::App& addCommand(const char* name, const char* purpose, std::string_view example,
                       std::function<int()> action, CLI::App* parent = nullptr) {
    CLI::App& command =
        addBareCommand(parent == nullptr ? app_ : *parent, name, purpose, example, std::move(action));
    const auto setFormat = [this](const std::string& format) {
      output_.format = format == "json" ? Format::Json : format == "md" ? Format::Markdown : Format::Text;
    };
    command.add_option_function<std::string>("--format", setFormat, "How to print the result")
        ->check(CLI::IsMember({"text", "json", "md"}));
    return command;
  }

  CLI::App& addManifestCommand(const char* name, const char* purpose, std::string_view example,
                               std::function<int()> action, const char* argument = "JOB",
                               const char* help = "The manifest, a YAML file") {
    CLI::App& command = addCommand(name, purpose, example, std::move(action));
    command.add_option(argument, manifest_.path, help)->required();
    command.add_option("--run-id", manifest_.invocation.runId, kRunIdHelp);
    command.add_option("--selector", manifest_.invocation.selector, kSelectorHelp);
    return command;
  }

  CLI::App& addJournalCommand(const char* name, const char* purpose, std::string_view example,
                              std::function<int()> action) {
    CLI::App& command = addCommand(name, purpose, example, std::move(action));
    command
        .add_option("JOB_OR_URL", manifest_.path,
                    "The manifest; or the target's URL, variable or connection id")
        ->required();
    command.add_option("TABLE", table_, "After a URL: the target table, or many, as in 'sales.*'");
    command.add_option("--run-id", manifest_.invocation.runId, "Consider only this run");
    command.add_option("--selector", manifest_.invocation.selector, kSelectorHelp);
    return command;
  }

  void addIntervalOptions(CLI::App& command) {
    command.add_option("--interval-start", manifest_.invocation.intervalStart,
                       "ISO 8601; or DPONE_INTERVAL_START");
    command.add_option("--interval-end", manifest_.invocation.intervalEnd, "ISO 8601; or DPONE_INTERVAL_END");
    command.add_option("--step", manifest_.invocation.step, kStepHelp);
    command.add_option("--execution-date", manifest_.invocation.executionDate,
                       "ISO 8601; or DPONE_LOGICAL_DATE");
  }

  void addLoadOutputOptions(CLI::App& command) {
    command.add_option("--output-dir", output_.directory,
                       "Also write the evidence there, as run.json and run.md");
    command.add_flag("--quiet", output_.quiet, "Show no progress");
  }

  CLI::App app_{
      "Moves tables between ClickHouse, SQL Server and MariaDB: exact, verified by content, published "
      "atomically.",
      "waybill"};
  std::function<int()> chosen_;
  OutputOptions output_;
  ManifestArguments manifest_;
  TableArguments copy_;
  CompareArguments compare_;
  std::optional<DbtCommands> dbt_;
  StreamArguments stream_;
  CdcRuntimeArguments tick_;
  std::string shell_;
  std::string url_;
  std::string table_;
};

}  // namespace

int runApp(int argc, char** argv) {
  watchSignals();
  obeySupervisor(interruption);
  try {
    return CommandLine().run(argc, argv);
  } catch (const std::exception& error) {
    const auto* known = dynamic_cast<const Error*>(&error);
    const ErrorKind kind = known == nullptr ? ErrorKind::Failed : known->kind();
    printError(kind, withoutUrls(error.what(), argc, argv));
    return exitCodeFor(kind);
  }
}

}  // namespace waybill::cli
