#include "cli/files.h"

#include <fmt/core.h>

#include <cerrno>
#include <fstream>

#include "core/error.h"
#include "core/random_key.h"

namespace waybill::cli {

void replaceFile(const std::filesystem::path& path, const std::string& contents, std::string_view what) {
  const std::filesystem::path draft = path.string() + "." + randomKey();
  std::ofstream file(draft);
  file << contents;
  file.close();
  std::error_code error(errno, std::generic_category());
  if (file) std::filesystem::rename(draft, path, error);
  if (file && !error) return;
  const std::string cause = error.message();
  std::filesystem::remove(draft, error);
  throw Error(ErrorKind::Failed,
              fmt::format("{} could not be written to {}: {}", what, path.string(), cause));
}

void makeDirectory(const std::string& directory) {
  std::error_code error;
  std::filesystem::create_directories(directory, error);
  if (error)
    throw Error(ErrorKind::Usage,
                fmt::format("--output-dir {} cannot be made: {}", directory, error.message()));
}

void saveReport(const std::string& directory, const Render& render, const std::string& stem) {
  if (directory.empty()) return;
  replaceFile(std::filesystem::path(directory) / (stem + ".json"), render(Format::Json));
  replaceFile(std::filesystem::path(directory) / (stem + ".md"), render(Format::Markdown));
}

void deliverReport(Format format, const std::string& directory, const Render& render,
                   const std::string& stem) {
  std::string failures;
  const auto attempt = [&](const auto& write) {
    try {
      write();
    } catch (const Error& error) {
      failures += fmt::format("{}\n", error.what());
    }
  };
  attempt([&] { saveReport(directory, render, stem); });
  attempt([&] { printResult(render(format)); });
  if (!failures.empty())
    throw Error(ErrorKind::Failed,
                failures + "Only the report is lost: what was written to the target stands.");
}

}  // namespace waybill::cli
