#include "dbt/graph.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/error.h"
#include "manifest/values.h"

namespace waybill::dbt {
namespace {

using Shape = YamlNode::Shape;

bool isWanted(std::string_view section, std::string_view key) {
  if (section == "nodes" || section == "disabled") {
    return key.starts_with("model.") || key.starts_with("seed.") || key.starts_with("snapshot.") ||
           key.starts_with("operation.");
  }
  return section == "metadata" || section == "macros";
}

/// A near miss counts, so that it is reported and does not leave the model out without a word.
const YamlNode* findPublish(const YamlNode& meta) {
  for (const YamlNode& child : at(meta, {"dpone"}).children) {
    if (!manifest::closest(child.key, {"publish"}).empty()) return &child;
  }
  return meta.find("dpone.publish");
}

std::optional<YamlNode> publishOf(const YamlNode& entry) {
  const YamlNode* publish = findPublish(at(entry, {"config", "meta"}));
  if (publish == nullptr) publish = findPublish(at(entry, {"meta"}));
  if (publish == nullptr || !manifest::parseFlag(at(*publish, {"enabled"}).text).value_or(true))
    return std::nullopt;
  return *publish;
}

Node nodeOf(std::string id, YamlNode entry, std::string_view selector) {
  const auto text = [&](std::string_view key) { return at(entry, {key}).text; };
  Node node{.id = std::move(id),
            .kind = text("resource_type"),
            .package = text("package_name"),
            .name = text("name"),
            .version = text("version"),
            .file = text("original_file_path"),
            .database = text("database"),
            .relation = {text("schema"), text("alias").empty() ? text("name") : text("alias")},
            .materialized = at(entry, {"config", "materialized"}).text,
            .parents = textsOf(at(entry, {"depends_on", "nodes"})),
            .publish = publishOf(entry)};
  // dbt on Windows writes its own separators.
  std::ranges::replace(node.file, '\\', '/');
  if (node.publish || node.answersTo(selector)) node.entry = std::move(entry);
  return node;
}

void takeFact(const YamlNode& fact, Graph& graph) {
  if (fact.key == "dbt_schema_version") graph.schemaVersion = fact.text;
  if (fact.key == "dbt_version") graph.dbtVersion = fact.text;
  if (fact.key == "adapter_type") graph.adapter = fact.text;
  if (fact.key == "project_name") graph.project = fact.text;
}

}  // namespace

bool Node::answersTo(std::string_view selector) const {
  return !selector.empty() && (selector == id || selector == name || selector == label() ||
                               selector == relation.name || selector == package + "." + label());
}

Graph readGraph(const std::string& path, std::string_view selector) {
  const EntryFilter filter{
      isWanted, manifest::split(
                    "resource_type package_name name version original_file_path database schema alias config "
                    "meta depends_on language raw_code compiled_code columns constraints contract macro_sql",
                    ' ')};
  Graph graph;
  readEntries(path, filter, [&](std::string_view section, YamlNode entry) {
    const std::string id = entry.key;
    if (section == "metadata") {
      takeFact(entry, graph);
    } else if (section == "macros") {
      graph.macros[id] = {at(entry, {"name"}).text, at(entry, {"macro_sql"}).text,
                          textsOf(at(entry, {"depends_on", "macros"}))};
    } else if (section == "disabled") {
      for (YamlNode& one : entry.children) graph.disabled.push_back(nodeOf(id, std::move(one), selector));
    } else if (id.starts_with("operation.")) {
      graph.hasRunHooks = true;
    } else {
      graph.nodes[id] = nodeOf(id, std::move(entry), selector);
    }
  });
  if (graph.schemaVersion.find("/manifest/") == std::string::npos) {
    throw Error(ErrorKind::Usage,
                fmt::format("{} is not a dbt manifest: its metadata.dbt_schema_version names none", path));
  }
  return graph;
}

std::vector<std::string> textsOf(const YamlNode& node) {
  if (node.shape == Shape::Text) return {node.text};
  std::vector<std::string> texts;
  texts.reserve(node.children.size());
  for (const YamlNode& child : node.children) texts.push_back(child.text);
  return texts;
}

}  // namespace waybill::dbt
