#pragma once

#include <filesystem>
#include <optional>

#include "dbt/finding.h"
#include "dbt/graph.h"

// A project whose files are not there, as when only its manifest is deployed, is never stale.

namespace waybill::dbt {

/// Compares the model's file with the code that the manifest has for it.
std::optional<Finding> findChangedCode(const std::filesystem::path& project, const Graph& graph,
                                       const Node& node);

/// Looks for a file that is newer than the manifest: dbt_project.yml, or SQL or YAML in the folders of the
/// project's own models and macros.
std::optional<Finding> findNewerFile(const std::filesystem::path& project,
                                     const std::filesystem::path& manifest, const Graph& graph);

}  // namespace waybill::dbt
