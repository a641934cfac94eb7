#include "cli/completion.h"

#include <fmt/format.h>

#include <algorithm>

namespace waybill::cli {
namespace {

std::string spaced(const std::vector<std::string>& words) {
  return fmt::format("{}", fmt::join(words, " "));
}

/// The paths of all commands, each in quotes.
std::string quotedPaths(const Outline& program, std::string_view separator) {
  std::string paths;
  for (const Outline* command : program.all())
    paths += fmt::format("{}\"{}\"", paths.empty() ? "" : separator, command->path);
  return paths;
}

std::string bashScript(const Outline& program) {
  std::string values;
  std::string commands;
  for (const Outline* command : program.all()) {
    std::vector<std::string> options;
    std::vector<std::string> words;
    for (const Parameter& option : command->options) {
      options.push_back(option.name);
      if (!option.takesValue) continue;
      values += fmt::format("    \"{} {}\") words='{}' options= ;;\n", command->path, option.name,
                            spaced(option.choices));
    }
    words.reserve(words.size() + command->commands.size());
    for (const Outline& below : command->commands) words.push_back(below.name);
    for (const Parameter& argument : command->arguments)
      words.insert(words.end(), argument.choices.begin(), argument.choices.end());
    commands += fmt::format("    \"{}\") words='{}' options='{}' ;;\n", command->path, spaced(words),
                            spaced(options));
  }
  return fmt::format(R"sh(_waybill() {{
  local command=waybill current=$2 previous=$3 word words options
  for word in "${{COMP_WORDS[@]:1:COMP_CWORD-1}}"; do
    case "$command $word" in
      {}) command+=" $word" ;;
    esac
  done
  # bash splits --option=value into three words.
  [[ $previous != = ]] || previous=${{COMP_WORDS[COMP_CWORD - 2]}}
  case $command in
{}  esac
  case "$command $previous" in
{}  esac
  [[ $current != -* ]] || words=$options
  mapfile -t COMPREPLY < <(compgen -W "$words" -- "$current")
}}
complete -o default -F _waybill waybill
)sh",
                     quotedPaths(program, " | "), commands, values);
}

/// One argument of zsh's `_arguments`, on a line of its own.
std::string zshSpecification(std::string_view text) {
  return fmt::format(" \\\n    \"{}\"", backslashed(text, "\\\"$`"));
}

std::string zshValue(const Parameter& parameter) {
  return parameter.choices.empty() ? "_files" : '(' + spaced(parameter.choices) + ')';
}

std::string zshFunctionName(const Outline& command) {
  std::string name = '_' + command.path;
  std::ranges::replace(name, ' ', '_');
  return name;
}

std::string zshFunction(const Outline& command) {
  std::string body = "  _arguments";
  for (const Parameter& option : command.options) {
    const std::string help = backslashed(option.help, "\\[]");
    body += zshSpecification(option.takesValue
                                 ? fmt::format("*{}=[{}]:value:{}", option.name, help, zshValue(option))
                                 : fmt::format("{}[{}]", option.name, help));
  }
  for (const Parameter& argument : command.arguments)
    body += zshSpecification(fmt::format(":{}:{}", argument.name, zshValue(argument)));
  if (!command.commands.empty()) {
    std::string described;
    for (const Outline& below : command.commands)
      described += zshSpecification(below.name + ':' + below.purpose);
    body = fmt::format(R"sh(  local context state state_descr line commands
  local -A opt_args
  commands=({0}
  )
{1} ': :->command' '*:: :->rest' && return
  case $state in
    command) _describe command commands ;;
    rest) (( $+functions[{2}_$line[1]] )) && {2}_$line[1] ;;
  esac)sh",
                       described, body, zshFunctionName(command));
  }
  return fmt::format("{}() {{\n{}\n}}\n\n", zshFunctionName(command), body);
}

std::string zshScript(const Outline& program) {
  std::string script = "#compdef waybill\n\n";
  for (const Outline* command : program.all()) script += zshFunction(*command);
  return script + R"sh(# Either zsh has loaded this file to complete a line, or it is being sourced.
if [[ $funcstack[1] == _waybill ]]; then _waybill "$@"; else compdef _waybill waybill; fi
)sh";
}

std::string fishScript(const Outline& program) {
  std::string script = fmt::format(R"sh(function __waybill_in
    set -l typed waybill
    for word in (commandline -opc)[2..-1]
        contains -- "$typed $word" {}; and set typed "$typed $word"
    end
    test "$typed" = "$argv"
end

)sh",
                                   quotedPaths(program, " "));
  for (const Outline* command : program.all()) {
    const auto add = [&](const std::string& what, std::string_view help) {
      script += fmt::format("complete -c waybill -n '__waybill_in {}' {} -d '{}'\n", command->path, what,
                            backslashed(help, "\\'"));
    };
    for (const Outline& below : command->commands) add("-f -a " + below.name, below.purpose);
    for (const Parameter& argument : command->arguments) {
      if (!argument.choices.empty()) add(fmt::format("-f -a '{}'", spaced(argument.choices)), argument.help);
    }
    for (const Parameter& option : command->options) {
      const std::string value =
          option.choices.empty() ? " -r" : fmt::format(" -x -a '{}'", spaced(option.choices));
      add(fmt::format("-l {}{}", option.name.substr(2), option.takesValue ? value : ""), option.help);
    }
  }
  return script;
}

}  // namespace

std::vector<std::string> completedShells() {
  return {"bash", "zsh", "fish"};
}

std::string completionScript(const std::string& shell, const Outline& program) {
  return shell == "bash" ? bashScript(program) : shell == "zsh" ? zshScript(program) : fishScript(program);
}

}  // namespace waybill::cli
