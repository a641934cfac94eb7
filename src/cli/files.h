#pragma once

#include <filesystem>
#include <functional>
#include <string>

#include "cli/page.h"

namespace waybill::cli {

/// Whoever watches the folder sees the old file or the whole new one. `what` names the contents in an error.
void replaceFile(const std::filesystem::path& path, const std::string& contents,
                 std::string_view what = "the evidence");

/// For --output-dir.
void makeDirectory(const std::string& directory);

using Render = std::function<std::string(Format)>;

/// Writes `stem`.json and `stem`.md, unless `directory` is empty.
void saveReport(const std::string& directory, const Render& render, const std::string& stem = "run");

/// Prints the report of work that is over, and saves it. A failure of either does not prevent the other.
void deliverReport(Format format, const std::string& directory, const Render& render,
                   const std::string& stem = "run");

}  // namespace waybill::cli
