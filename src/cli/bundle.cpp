#include "cli/bundle.h"

#include <cstdlib>
#include <filesystem>

namespace waybill::cli {

void useBundledPlugins() {
  std::error_code absent;
  const std::filesystem::path plugins =
      std::filesystem::read_symlink("/proc/self/exe", absent).parent_path() / "../libexec/waybill/plugin";
  if (!absent && std::filesystem::is_directory(plugins, absent))
    setenv("MARIADB_PLUGIN_DIR", plugins.c_str(), 0);
}

}  // namespace waybill::cli
