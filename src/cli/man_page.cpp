#include "cli/man_page.h"

#include <fmt/format.h>

#include "cli/build_info.h"
#include "manifest/text.h"

namespace waybill::cli {
namespace {

/// Lines that roff shows as they are, whatever they start with.
std::string literal(std::string_view text) {
  std::string lines;
  for (const std::string_view line : manifest::split(text, '\n')) {
    lines += "\\&";
    for (const char letter : line) {
      lines += letter == '\\'   ? "\\e"
               : letter == '\'' ? "\\(aq"
               : letter == '~'  ? "\\(ti"
                                : backslashed({&letter, 1}, "-");
    }
    lines += '\n';
  }
  return lines;
}

std::string describeParameter(const Parameter& parameter) {
  std::string form = parameter.name;
  if (!parameter.choices.empty()) {
    form += fmt::format(" {}", fmt::join(parameter.choices, "|"));
  } else if (parameter.takesValue && form.starts_with('-')) {
    form += " VALUE";
  }
  return ".TP\n.B " + literal(form) + literal(parameter.help);
}

std::string describeCommand(const Outline& command) {
  std::string usage = command.path;
  std::string parameters;
  for (const Parameter& argument : command.arguments) {
    usage += argument.required ? ' ' + argument.name : " [" + argument.name + ']';
    parameters += describeParameter(argument);
  }
  for (const Parameter& option : command.options) {
    if (option.name != "--help") parameters += describeParameter(option);
  }
  return fmt::format(".SS {}{}{}.PP\nExample:\n.PP\n.EX\n{}.EE\n", literal(usage),
                     literal(command.purpose + '.'), parameters, literal("  " + command.example));
}

}  // namespace

std::string manPage(const Outline& program) {
  std::string commands;
  for (const Outline* command : program.all()) {
    if (command->commands.empty()) commands += describeCommand(*command);
  }
  return fmt::format(R"roff(.TH WAYBILL 1 "" "waybill {}" "User Commands"
.SH NAME
waybill \- move tables and change streams between databases
.SH SYNOPSIS
.B waybill
.I COMMAND
.RI [ ARGUMENT ]...
.RI [ OPTION ]...
.br
.B waybill \-\-version
.SH DESCRIPTION
{}.PP
Every command takes
.BR \-\-help .
Results go to standard output; progress, warnings and errors go to standard error.
.SH COMMANDS
{}.SH EXIT STATUS
.TP
.B 0
Done.
.TP
.B 1
Failed, or the compared tables differ.
The message says whether the target changed.
.TP
.B 2
Wrong arguments, a wrong manifest, or a refusal before anything was loaded.
.TP
.B 130
Interrupted by SIGINT or SIGTERM.
)roff",
                     kVersion, literal(program.purpose), commands);
}

}  // namespace waybill::cli
