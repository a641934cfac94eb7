#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

#include "manifest/document.h"
#include "manifest/text.h"

namespace waybill::dbt {

using manifest::YamlNode;

inline constexpr uint64_t kMaxManifestBytes = uint64_t{2} << 30;
inline constexpr size_t kMaxManifestDepth = 200;

/// What to keep of a JSON file of the form `{section: {key: entry}}`.
struct EntryFilter {
  std::function<bool(std::string_view section, std::string_view key)> wants;
  manifest::Words fields;  ///< Of an entry that is an object, or a list of objects.
};

/// Reads the file once, and holds one entry at a time. Members keep their order, and numbers and booleans
/// become text. Throws ErrorKind::Usage, without quoting the file.
void readEntries(const std::string& path, const EntryFilter& filter,
                 const std::function<void(std::string_view section, YamlNode entry)>& take);

/// What stands at the end of the keys, or else a node of the shape Null.
const YamlNode& at(const YamlNode& node, std::initializer_list<std::string_view> keys);

}  // namespace waybill::dbt
