#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/table_name.h"
#include "dbt/json_entries.h"

namespace waybill::dbt {

/// A model, seed or snapshot.
struct Node {
  std::string id;
  std::string kind;
  std::string package;
  std::string name;
  std::string version;  ///< Empty unless it is versioned.
  std::string file;     ///< From the root of its package.
  std::string database;
  TableName relation;
  std::string materialized;
  std::vector<std::string> parents;  ///< Ids.
  /// What stands at `meta.dpone.publish`, unless that says `enabled: false`.
  std::optional<YamlNode> publish;
  /// Its entry in the manifest. Kept only if it has `publish`, or was asked for.
  YamlNode entry;

  /// As dbt selects it: `orders` or `orders.v2`.
  std::string label() const { return version.empty() ? name : name + ".v" + version; }
  bool answersTo(std::string_view selector) const;
};

struct Macro {
  std::string name;
  std::string code;
  std::vector<std::string> calls;  ///< Ids.
};

/// What waybill needs of dbt's manifest.json. The maps are by id.
struct Graph {
  std::string schemaVersion;  ///< A URL.
  std::string dbtVersion;
  std::string adapter;
  std::string project;
  std::map<std::string, Node> nodes;
  std::map<std::string, Macro> macros;
  std::vector<Node> disabled;
  bool hasRunHooks = false;  ///< `on-run-start` or `on-run-end`.
};

/// `selector` asks for the entries of models that do not opt in. Throws ErrorKind::Usage.
Graph readGraph(const std::string& path, std::string_view selector);

/// The texts of a list, or one text as a list of one.
std::vector<std::string> textsOf(const YamlNode& node);

}  // namespace waybill::dbt
