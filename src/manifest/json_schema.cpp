#include "manifest/json_schema.h"

#include <fmt/format.h>

#include <cctype>
#include <nlohmann/json.hpp>

#include "manifest/schema.h"
#include "manifest/values.h"

namespace waybill::manifest {
namespace {

using Json = nlohmann::json;
using Kind = Key::Kind;

/// In a part of a manifest, keys may be missing and any value may be a template.
enum class Extent { Whole, Part };

Json member(const char* name, Json value) {
  Json object;
  object[name] = std::move(value);
  return object;
}

Json anyOf(std::vector<Json> forms) {
  return member("anyOf", std::move(forms));
}

Json reference(std::string_view name) {
  return member("$ref", fmt::format("#/definitions/{}", name));
}

/// Editors explain a mismatch better when the type has chosen the form than when several forms were tried.
Json byType(const char* type, Json form, Json otherwise) {
  return {{"if", member("type", type)}, {"then", std::move(form)}, {"else", std::move(otherwise)}};
}

/// Text that matches `pattern`, apart from the space around it.
Json matching(std::string_view pattern) {
  return {{"type", "string"}, {"pattern", fmt::format("^\\s*({})\\s*$", pattern)}};
}

/// A pattern for any of the words in any letter case, for which JSON Schema has no flag.
std::string inAnyCase(const Words& words) {
  std::string pattern;
  for (const std::string_view word : words) {
    if (!pattern.empty()) pattern += '|';
    for (const char letter : word) {
      const auto upper = static_cast<char>(std::toupper(letter));
      pattern += upper != letter ? std::string{'[', letter, upper, ']'}
                 : letter == '.' ? "\\."
                                 : std::string{letter};
    }
  }
  return pattern;
}

/// The words as text, and as the values that YAML makes of some of them.
Json oneOfWords(const Words& words) {
  Json values = Json::array();
  for (const std::string_view word : words) {
    const Json value = Json::parse(word, nullptr, false);
    values.push_back(value.is_discarded() ? Json(word) : value);
  }
  return anyOf({member("enum", values), matching(inAnyCase(words))});
}

Json flag(bool value) {
  return reference(value ? "on" : "off");
}

Json text() {
  return reference("text");
}

/// A bare number, which counts `unit`s of the key's range, or text of the given form.
Json quantity(const Key& key, const char* type, uint64_t unit, Json asText) {
  const auto bound = [&](uint64_t value) {
    return unit == 1 ? Json(value) : Json(static_cast<double>(value) / static_cast<double>(unit));
  };
  Json number = member("minimum", bound(key.least));
  if (key.most != INT64_MAX) number["maximum"] = bound(key.most);
  return byType(type, number, std::move(asText));
}

Json refused(const Key& key) {
  std::vector<Json> off{reference("empty")};
  if (!key.choices.empty()) off.push_back(oneOfWords(key.choices));
  for (const std::string_view choice : key.choices) {
    if (const std::optional<bool> value = parseFlag(choice)) off.push_back(flag(*value));
  }
  if (!key.choices.empty()) {
    const Json enabled = anyOf({off.begin() + 1, off.end()});
    off.push_back({{"type", "object"},
                   {"required", Json::array({"enabled"})},
                   {"properties", member("enabled", enabled)}});
  }
  Json form = anyOf(off);
  form["description"] = fmt::format("Not supported; {}.", key.advice.empty() ? "remove it" : key.advice);
  form["doNotSuggest"] = true;
  return form;
}

Json formOf(const Key& key, Extent extent);

Json unlessTemplate(Json form, Extent extent) {
  if (extent == Extent::Whole) return form;
  return {{"if", reference("unfilled")}, {"else", std::move(form)}};
}

Json section(const Key& key, Extent extent) {
  Json form{{"type", Json::array({"object", "null"})}, {"additionalProperties", false}};
  form["patternProperties"][fmt::format("^{}", kExtensionPrefix)] = true;
  for (const Key& inner : key.keys) {
    Json innerForm = formOf(inner, extent);
    const bool hidden = innerForm.contains("doNotSuggest");
    Json& property = form["properties"][std::string(inner.name)] =
        unlessTemplate(std::move(innerForm), extent);
    if (hidden) property["doNotSuggest"] = true;
    if (inner.required && extent == Extent::Whole) form["required"].push_back(inner.name);
  }
  return form;
}

Json listOf(Json entry) {
  return {{"type", Json::array({"array", "null"})}, {"items", std::move(entry)}};
}

Json formOf(const Key& key, Extent extent) {
  switch (key.kind) {
    case Kind::Text: return text();
    case Kind::TextList:
    case Kind::CommaList: return reference("texts");
    case Kind::Flag: return anyOf({flag(true), flag(false)});
    case Kind::Choice: return oneOfWords(key.choices);
    case Kind::Count: return quantity(key, "integer", 1, matching("[0-9_]+"));
    case Kind::Size: return quantity(key, "integer", 1, reference("size"));
    case Kind::Duration: return quantity(key, "number", 1000, reference("duration"));
    case Kind::Number: return quantity(key, "number", 1, matching("[0-9.][0-9.eE+-]*"));
    case Kind::Section: return section(key, extent);
    case Kind::SectionOrText:
    case Kind::NameOrSectionList: {
      const Json either = byType("object", section(key, extent), text());
      return key.kind == Kind::SectionOrText ? either : listOf(either);
    }
    case Kind::SectionList: return listOf(unlessTemplate(section(key, extent), extent));
    case Kind::Map: return member("type", Json::array({"object", "null"}));
    case Kind::ManifestPart: return reference("part");
    case Kind::SectionMap:
      return {{"type", Json::array({"object", "null"})},
              {"additionalProperties", unlessTemplate(section(key, extent), extent)}};
    case Kind::Refused: return refused(key);
    case Kind::Ignored: break;
  }
  return Json::object();
}

Json definitions() {
  constexpr std::string_view kAmount = "[0-9_]+(\\.[0-9_]+)?\\s*";
  const Json scalar = Json::array({"string", "number", "boolean"});
  Json named;
  named["manifest"] = section(manifestSchema(), Extent::Whole);
  named["part"] = section(manifestSchema(), Extent::Part);
  named["batch"] = section(batchSchema(), Extent::Whole);
  named["text"] = {{"type", scalar}, {"pattern", "\\S"}};
  named["texts"] = byType("array", member("items", member("type", scalar)), member("type", scalar));
  named["on"] = oneOfWords(flagWords(true));
  named["off"] = oneOfWords(flagWords(false));
  named["size"] = matching(fmt::format("{}({})?", kAmount, inAnyCase(sizeUnits())));
  named["duration"] = matching(fmt::format("(?!.*[0-9\\s]M\\s*$){0}({1})?|P({2}[WD])*(T({2}[HMS])+)?",
                                           kAmount, inAnyCase(timeUnits()), "[0-9.,]+"));
  named["empty"] = member("enum", Json::array({nullptr, Json::array(), Json::object()}));
  named["unfilled"] = {{"type", Json::array({"string", "null"})}, {"pattern", "\\{\\{"}};
  return named;
}

}  // namespace

std::string jsonSchema() {
  Json schema;
  schema["$schema"] = "http://json-schema.org/draft-07/schema#";
  schema["title"] = "waybill manifest";
  schema["type"] = "object";
  for (const Key& key : batchSchema().keys) {
    if (key.required) schema["if"]["anyOf"].push_back(member("required", Json::array({key.name})));
  }
  schema["then"] = reference("batch");
  schema["else"] = reference("manifest");
  schema["definitions"] = definitions();
  return schema.dump(2) + '\n';
}

}  // namespace waybill::manifest
