#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace CLI {  // NOLINT(readability-identifier-naming): CLI11's name.
class App;
}

namespace waybill::cli {

/// Starts the footer of a command's help.
inline constexpr std::string_view kExampleHeading = "Example:\n  ";

/// An option, or an argument that is known by its position.
struct Parameter {
  std::string name;  ///< `--format`, or `TABLE`.
  std::string help;
  std::vector<std::string> choices;
  bool takesValue = false;
  bool required = false;
};

/// A command as completion and the man page show it.
struct Outline {
  std::string name;
  std::string path;  ///< As typed: `waybill ops cdc-runtime-run`.
  std::string purpose;
  std::string example;
  std::vector<Parameter> arguments;
  std::vector<Parameter> options;
  std::vector<Outline> commands;

  /// This command, and then all below it.
  std::vector<const Outline*> all() const;
};

Outline outlineOf(const CLI::App& command);

/// `text`, with each character that is among `special` preceded by a backslash.
std::string backslashed(std::string_view text, std::string_view special);

}  // namespace waybill::cli
