#include "cli/outline.h"

#include <CLI/CLI.hpp>

#include "manifest/text.h"

namespace waybill::cli {
namespace {

/// CLI11 shows them only in the name of the type: `TEXT:{text,json,md}`.
std::vector<std::string> choicesOf(const CLI::Option& option) {
  const std::string type = option.get_type_name();
  const size_t open = type.find('{');
  if (open == std::string::npos) return {};
  const manifest::Words choices =
      manifest::split(std::string_view(type).substr(open + 1, type.find('}') - open - 1), ',');
  return {choices.begin(), choices.end()};
}

std::string pathOf(const CLI::App& command) {
  const CLI::App* parent = command.get_parent();
  return parent == nullptr ? command.get_name() : pathOf(*parent) + ' ' + command.get_name();
}

}  // namespace

std::vector<const Outline*> Outline::all() const {
  std::vector<const Outline*> found{this};
  for (const Outline& command : commands) {
    for (const Outline* below : command.all()) found.push_back(below);
  }
  return found;
}

Outline outlineOf(const CLI::App& command) {
  Outline outline{.name = command.get_name(),
                  .path = pathOf(command),
                  .purpose = command.get_description(),
                  .example = command.get_footer().erase(0, kExampleHeading.size())};
  for (const CLI::Option* option : command.get_options()) {
    const bool hidden = option->get_group().empty();
    if (hidden) continue;
    (option->nonpositional() ? outline.options : outline.arguments)
        .push_back({.name = option->get_name(),
                    .help = option->get_description(),
                    .choices = choicesOf(*option),
                    .takesValue = option->get_items_expected_max() > 0,
                    .required = option->get_required()});
  }
  for (const CLI::App* below : command.get_subcommands({})) outline.commands.push_back(outlineOf(*below));
  return outline;
}

std::string backslashed(std::string_view text, std::string_view special) {
  std::string escaped;
  for (const char letter : text) {
    if (special.find(letter) != std::string_view::npos) escaped += '\\';
    escaped += letter;
  }
  return escaped;
}

}  // namespace waybill::cli
