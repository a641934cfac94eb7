#include "cli/files.h"

#include <fmt/core.h>

#include <fstream>

#include "core/error.h"
#include "core/random_key.h"

namespace waybill::cli {

void replaceFile(const std::filesystem::path& path, const std::string& contents, std::string_view what) {
  const std::filesystem::path draft = path.string() + "." + randomKey();
  std::ofstream file(draft);
  file << contents;
  file.close();
  std::error_code error;
  if (file) std::filesystem::rename(draft, path, error);
  if (file && !error) return;
  std::filesystem::remove(draft, error);
  throw Error(ErrorKind::Failed, fmt::format("{} could not be written to {}", what, path.string()));
}

void makeDirectory(const std::string& directory) {
  std::error_code error;
  std::filesystem::create_directories(directory, error);
  if (error)
    throw Error(ErrorKind::Usage,
                fmt::format("--output-dir {} cannot be made: {}", directory, error.message()));
}

}  // namespace waybill::cli
