#pragma once

#include <functional>
#include <string>
#include <vector>

#include "cli/commands.h"
#include "dbt/project.h"

namespace CLI {  // NOLINT(readability-identifier-naming)
class App;
}

namespace waybill::cli {

// dpone's further exit codes for its dbt commands.
inline constexpr int kServerDown = 3;
inline constexpr int kBlocked = 4;
inline constexpr int kInternalFault = 5;

constexpr int dbtExitCodeFor(ErrorKind kind) {
  return kind == ErrorKind::Transient ? kServerDown : exitCodeFor(kind);
}

/// `waybill dbt` and what its commands share. It must outlive the parsing and the chosen command.
class DbtCommands {
 public:
  using AddCommand = std::function<CLI::App&(const char* name, const char* purpose, std::string_view example,
                                             std::function<int()> action, CLI::App* parent)>;

  DbtCommands(CLI::App& app, AddCommand addCommand, OutputOptions& output, const Cancellation& cancellation);

  /// Adds a command with the options of `arguments()`. What `action` throws is printed, and decides the exit
  /// code.
  CLI::App& add(const char* name, const char* purpose, std::string_view example, std::function<int()> action);
  /// `--output-dir` and `--quiet`.
  void addOutputOptions(CLI::App& command);

  const dbt::ProjectArguments& arguments() const { return arguments_; }
  const OutputOptions& output() const { return output_; }
  const Cancellation& cancellation() const { return cancellation_; }

 private:
  void addProjectOptions(CLI::App& command);

  CLI::App& group_;
  AddCommand addCommand_;
  OutputOptions& output_;
  const Cancellation& cancellation_;
  dbt::ProjectArguments arguments_;
  std::string model_;
  bool allowEmpty_ = false;
};

/// With the connections of this process's variables.
std::vector<refresh::Workflow> admitWorkflows(const dbt::ProjectArguments& arguments, dbt::Purpose purpose);

int dbtCheckCommand(const dbt::ProjectArguments& arguments, bool allowEmpty, Format format);
int dbtExplainCommand(const dbt::ProjectArguments& arguments, const std::string& model, Format format);

}  // namespace waybill::cli
