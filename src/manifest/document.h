#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace waybill::manifest {

/// A YAML value with aliases and merge keys resolved.
struct YamlNode {
  enum class Shape { Null, Text, List, Map };

  Shape shape = Shape::Null;
  int line = 0;     ///< From 1. For a member of a map, the line of its key.
  std::string key;  ///< For a member of a map.
  std::string text;
  std::vector<YamlNode> children;  ///< A map's may repeat a key.
  bool spelledOut = false;         ///< For Null: it is written as `null`, not left empty.
  bool reported = false;           ///< It is wrong and the user has been told, so readers pass over it.

  const YamlNode* find(std::string_view name) const;
};

/// Reads a file of one YAML document that is a map. Throws ErrorKind::Usage without quoting the file.
YamlNode loadDocument(const std::string& path);

}  // namespace waybill::manifest
