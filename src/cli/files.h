#pragma once

#include <filesystem>
#include <string>

namespace waybill::cli {

/// Whoever watches the folder sees the old file or the whole new one. `what` names the contents in an error.
void replaceFile(const std::filesystem::path& path, const std::string& contents,
                 std::string_view what = "the evidence");

/// For --output-dir.
void makeDirectory(const std::string& directory);

}  // namespace waybill::cli
