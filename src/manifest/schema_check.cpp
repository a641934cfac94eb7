#include "manifest/schema_check.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "manifest/key_advice.h"
#include "manifest/values.h"

namespace waybill::manifest {
namespace {

using Kind = Key::Kind;
using Shape = YamlNode::Shape;

std::string describeBound(Kind kind, uint64_t bound) {
  if (kind != Kind::Duration) return std::to_string(bound);
  constexpr uint64_t kDayMillis = kSecondsPerDay * 1000;
  return bound >= kDayMillis ? fmt::format("{}d", bound / kDayMillis) : fmt::format("{}ms", bound);
}

/// What a value must be, to follow "must be".
std::string describeForm(const Key& key) {
  const std::string range = key.most == INT64_MAX
                                ? "at least " + describeBound(key.kind, key.least)
                                : fmt::format("from {} to {}", describeBound(key.kind, key.least),
                                              describeBound(key.kind, key.most));
  switch (key.kind) {
    case Kind::Flag: return "true or false";
    case Kind::Choice: return listAlternatives(key.choices);
    case Kind::Count: return "a whole number, " + range;
    case Kind::Size: return fmt::format("{}, {} bytes", kSizeForm, range);
    case Kind::Duration: return fmt::format("{}, {}", kDurationForm, range);
    case Kind::Number: return "a number such as 0.5, at least 0";
    default: return "text";
  }
}

bool hasForm(const Key& key, const std::string& text) {
  const auto inRange = [&](std::optional<uint64_t> value) {
    return value && *value >= key.least && *value <= key.most;
  };
  switch (key.kind) {
    case Kind::Flag: return parseFlag(text).has_value();
    case Kind::Choice: return contains(key.choices, text);
    case Kind::Count: return inRange(parseCount(text));
    case Kind::Size: return inRange(parseSize(text));
    case Kind::Number: return parseNumber(text).has_value();
    case Kind::Duration: {
      const auto span = parseTimeSpan(text);
      return span && inRange(span->count());
    }
    default: return true;
  }
}

/// Whether a refused key asks for nothing that waybill lacks.
bool isTurnedOff(const Key& key, const YamlNode& node) {
  if (node.shape == Shape::Text) {
    const std::optional<bool> flag = parseFlag(node.text);
    return contains(key.choices, toLower(node.text)) ||
           (flag && contains(key.choices, *flag ? "true" : "false"));
  }
  const YamlNode* enabled = node.find("enabled");
  return node.children.empty() ||
         (enabled != nullptr && enabled->shape == Shape::Text && isTurnedOff(key, *enabled));
}

class Checker {
 public:
  Checker(const Key& whole, Report& report) : whole_(whole), report_(report) {}

  void checkSection(const Key& section, YamlNode& node, const std::string& path) {
    if (!expectMap(node, path)) return;
    Words misspelt;
    for (YamlNode& child : node.children) {
      if (child.reported || child.key.starts_with(kExtensionPrefix)) continue;
      const auto key = std::find_if(section.keys.begin(), section.keys.end(),
                                    [&](const Key& candidate) { return candidate.name == child.key; });
      if (key != section.keys.end()) {
        check(*key, child, joinPath(path, child.key));
      } else if (const std::string_view meant = rejectUnknown(section, child, path); !meant.empty()) {
        misspelt.push_back(meant);
      }
    }
    // A misspelt key is not also reported as missing.
    for (const std::string_view name : misspelt) {
      node.children.push_back({.key = std::string(name), .reported = true});
    }
  }

 private:
  void check(const Key& key, YamlNode& node, const std::string& path) {
    switch (key.kind) {
      case Kind::Ignored: return;
      case Kind::Refused: return checkRefused(key, node, path);
      case Kind::Section: return checkSection(key, node, path);
      case Kind::SectionOrText:
        return node.shape == Shape::Map ? checkSection(key, node, path) : checkScalar(key, node, path);
      case Kind::ManifestPart:
      case Kind::Map: return static_cast<void>(expectMap(node, path));
      case Kind::NameOrSectionList:
      case Kind::SectionList: return checkSectionList(key, node, path);
      case Kind::SectionMap: return checkSectionMap(key, node, path);
      case Kind::TextList: return checkTextList(node, path);
      case Kind::CommaList: return checkCommaList(node, path);
      default: return checkScalar(key, node, path);
    }
  }

  void checkRefused(const Key& key, YamlNode& node, const std::string& path) {
    if (isTurnedOff(key, node)) return;
    const std::string exception = key.choices.empty() ? "" : " unless it is " + listAlternatives(key.choices);
    reject(node, fmt::format("{} is not supported{}; {}", path, exception,
                             key.advice.empty() ? "remove it" : key.advice));
  }

  void checkSectionList(const Key& key, YamlNode& node, const std::string& path) {
    if (node.shape != Shape::List && node.shape != Shape::Null) {
      return reject(node, path + " must be a list; start each entry with '- '");
    }
    for (size_t i = 0; i < node.children.size(); ++i) {
      const bool isName = key.kind == Kind::NameOrSectionList && node.children[i].shape == Shape::Text;
      const std::string entry = fmt::format("{}[{}]", path, i);
      isName ? checkScalar(key, node.children[i], entry) : checkSection(key, node.children[i], entry);
    }
  }

  void checkSectionMap(const Key& key, YamlNode& node, const std::string& path) {
    if (!expectMap(node, path)) return;
    for (YamlNode& child : node.children) {
      if (!child.reported) checkSection(key, child, joinPath(path, child.key));
    }
  }

  void checkTextList(YamlNode& node, const std::string& path) {
    if (node.shape == Shape::Text) {
      node.children.push_back({.shape = Shape::Text, .line = node.line, .text = node.text});
      node.shape = Shape::List;
    }
    const bool allText = std::all_of(node.children.begin(), node.children.end(),
                                     [](const YamlNode& child) { return child.shape == Shape::Text; });
    if (node.shape != Shape::List || !allText)
      reject(node, path + " must be a list of texts or numbers, without null");
  }

  void checkCommaList(YamlNode& node, const std::string& path) {
    if (node.shape == Shape::Text) {
      for (const std::string_view entry : splitExpressions(node.text))
        node.children.push_back({.shape = Shape::Text, .line = node.line, .text = std::string(entry)});
      node.shape = Shape::List;
    }
    checkTextList(node, path);
  }

  void checkScalar(const Key& key, YamlNode& node, const std::string& path) {
    if (node.shape == Shape::List || node.shape == Shape::Map) {
      return reject(
          node, fmt::format("{} must be {}, not a list or a map; put text that starts with [ or {{ in quotes",
                            path, describeForm(key)));
    }
    // YAML takes a bare `null` for no value.
    if (node.shape == Shape::Null && node.spelledOut && contains(key.choices, "null")) {
      node.shape = Shape::Text;
      node.text = "null";
    }
    if (trim(node.text).empty()) {
      const char* advice = contains(key.choices, "null") ? "; for the word, write 'null' in quotes" : "";
      return reject(node, path + " has no value" + advice);
    }
    if (key.kind == Kind::Choice) node.text = toLower(trim(node.text));
    if (hasForm(key, node.text)) return;
    if (contains(key.refusedChoices, node.text)) {
      return reject(node, fmt::format("{}: {} is not supported; use {}", path, node.text, describeForm(key)));
    }
    const std::string_view guess = closest(node.text, key.choices);
    reject(node, fmt::format("{} must be {}, not {}{}", path, describeForm(key), show(node.text),
                             guess.empty() ? "" : fmt::format("; did you mean '{}'?", guess)));
  }

  /// An empty value counts as an empty map. Also rejects repeated keys.
  bool expectMap(YamlNode& node, const std::string& path) {
    if (node.shape != Shape::Map && node.shape != Shape::Null) {
      reject(node, path + " must be a map of 'key: value' lines");
      return false;
    }
    std::map<std::string_view, int> lines;
    for (YamlNode& child : node.children) {
      const auto [first, isNew] = lines.emplace(child.key, child.line);
      if (!isNew) {
        reject(child, fmt::format("duplicate key {}, first given on line {}", joinPath(path, child.key),
                                  first->second));
      }
    }
    return true;
  }

  /// Returns the key that was probably meant.
  std::string_view rejectUnknown(const Key& section, YamlNode& node, const std::string& path) {
    // Advice is slow to work out, and a file that is not a manifest may have thousands of keys.
    if (report_.full()) report_.throwIfAny();
    const KeyAdvice advice = adviseOnKey(node.key, section, path, whole_);
    // Inside { }, a comma in a password turns the rest of it into keys without values.
    const bool mayBeSecret = node.shape == Shape::Null && !advice.recognized;
    reject(node, fmt::format("unknown key {}{}; {}", mayBeSecret ? "without a value" : show(node.key),
                             path.empty() ? "" : " in " + path, advice.text));
    return advice.meant;
  }

  void reject(YamlNode& node, std::string_view message) {
    report_.add(node.line, message);
    node.reported = true;
  }

  const Key& whole_;
  Report& report_;
};

}  // namespace

void checkAgainstSchema(const Key& schema, YamlNode& root, Report& report) {
  // Most keys of a batch are those of its tables' manifests.
  const Key& whole = &schema == &batchSchema() ? manifestSchema() : schema;
  Checker(whole, report).checkSection(schema, root, "");
}

}  // namespace waybill::manifest
