#include "dbt/staleness.h"

#include <fmt/core.h>

#include <fstream>
#include <set>

namespace waybill::dbt {
namespace {

namespace fs = std::filesystem;

/// Copying a project writes its files in any order.
constexpr std::chrono::seconds kCopyTime{1};

/// dbt trims a file, and a checkout may change its line ends.
std::string comparable(std::string code) {
  std::erase(code, '\r');
  return std::string(manifest::trim(code));
}

std::vector<fs::path> filesOf(const fs::path& project, const Graph& graph) {
  std::set<fs::path> folders{"macros"};
  for (const auto& [id, node] : graph.nodes) {
    const fs::path file = node.file;
    if (node.package == graph.project && file.is_relative() && file.has_parent_path() &&
        *file.begin() != "..")
      folders.insert(*file.begin());
  }
  std::vector<fs::path> files{project / "dbt_project.yml"};
  for (const fs::path& folder : folders) {
    std::error_code error;
    for (fs::recursive_directory_iterator entry(project / folder, error), end; !error && entry != end;
         entry.increment(error)) {
      if (manifest::contains({".sql", ".yml", ".yaml"}, entry->path().extension().string()))
        files.push_back(entry->path());
    }
  }
  return files;
}

}  // namespace

std::optional<Finding> findChangedCode(const fs::path& project, const Graph& graph, const Node& node) {
  std::error_code error;
  if (node.package != graph.project || !fs::is_regular_file(project / node.file, error)) return std::nullopt;
  std::ifstream file(project / node.file, std::ios::binary);
  if (!file ||
      comparable({std::istreambuf_iterator<char>(file), {}}) == comparable(at(node.entry, {"raw_code"}).text))
    return std::nullopt;
  return Finding{"stale", fmt::format("the manifest is stale: {} has changed since", node.file),
                 "run `dbt compile`"};
}

std::optional<Finding> findNewerFile(const fs::path& project, const fs::path& manifest, const Graph& graph) {
  std::error_code error;
  const fs::file_time_type written = fs::last_write_time(manifest, error);
  if (error) return std::nullopt;
  for (const fs::path& file : filesOf(project, graph)) {
    if (fs::last_write_time(file, error) <= written + kCopyTime || error) continue;
    return Finding{"stale",
                   fmt::format("the manifest is stale: {} is newer", file.lexically_normal().string()),
                   "run `dbt compile`; or, if the files were only copied, name the manifest with --manifest"};
  }
  return std::nullopt;
}

}  // namespace waybill::dbt
