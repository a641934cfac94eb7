#include "manifest/key_advice.h"

#include <fmt/core.h>

#include <algorithm>
#include <tuple>

namespace waybill::manifest {
namespace {

/// Collects the paths of the supported keys whose squashed name is `name`.
void findHomes(const Key& section, const std::string& path, const std::string& name,
               std::vector<std::string>& homes) {
  for (const Key& key : section.keys) {
    if (key.kind == Key::Kind::Refused) continue;
    std::string keyPath = joinPath(path, key.name);
    if (squash(key.name) == name) homes.push_back(keyPath);
    if (key.kind == Key::Kind::SectionList) keyPath += "[]";
    if (key.kind == Key::Kind::SectionMap) keyPath += ".NAME";
    findHomes(key, keyPath, name, homes);
  }
}

/// The place for `typed` that shares the most with `path`, and the shortest of those. Empty if it has none.
std::string nearestHome(std::string_view typed, std::string_view path, const Key& whole) {
  std::vector<std::string> homes;
  findHomes(whole, "", squash(typed), homes);
  const Words here = split(path, '.');
  const auto remoteness = [&](const std::string& home) {
    const Words there = split(home, '.');
    const auto shared =
        std::mismatch(here.begin(), here.end(), there.begin(), there.end()).first - here.begin();
    return std::tuple(-shared, there.size(), home.size());
  };
  const auto nearest = std::min_element(homes.begin(), homes.end(), [&](const auto& a, const auto& b) {
    return remoteness(a) < remoteness(b);
  });
  return nearest == homes.end() ? "" : *nearest;
}

}  // namespace

KeyAdvice adviseOnKey(std::string_view typed, const Key& section, std::string_view path, const Key& whole) {
  if (typed.find("\u00A0") != std::string_view::npos) return {"replace its no-break spaces with plain ones"};
  Words names;
  Words supported;
  for (const Key& key : section.keys) {
    names.push_back(key.name);
    if (key.kind != Key::Kind::Refused && key.kind != Key::Kind::Ignored) supported.push_back(key.name);
  }
  const std::string_view guess = closest(typed, names);
  if (guess.empty() || squash(guess) != squash(typed)) {
    if (const std::string home = nearestHome(typed, path, whole); !home.empty())
      return {"it belongs at " + home};
  }
  if (!guess.empty()) return {fmt::format("did you mean '{}'?", guess), guess};
  return {.text = "use " + listAlternatives(supported), .recognized = false};
}

std::string joinPath(std::string_view path, std::string_view key) {
  const std::string shown = isWord(key, "_$-") && key.size() <= 64 ? std::string(key) : show(key);
  return path.empty() ? shown : fmt::format("{}.{}", path, shown);
}

}  // namespace waybill::manifest
