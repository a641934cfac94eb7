#pragma once

#include <map>
#include <set>
#include <string>

#include "dbt/finding.h"
#include "manifest/document.h"
#include "manifest/environment.h"

namespace waybill::dbt {

struct Profile {
  LoadJob job;  ///< `targetTable` has only its schema. An endpoint that is not resolved has no host.
  refresh::Budgets budgets;
  refresh::Retention retention;
  manifest::YamlNode columnDefaults;
  /// Equal for profiles that are known to reach the same server. They may hold secrets.
  Secret sourceServer;
  Secret targetServer;
};

struct ProfileFile {
  bool readable = false;
  std::map<std::string, Profile> profiles;
  std::vector<Finding> problems;
};

/// Asks no server. A connection that needs a missing variable is a problem only in the `connected` profiles.
ProfileFile readProfileFile(const std::string& path, const std::set<std::string>& connected,
                            const manifest::Environment& environment);

}  // namespace waybill::dbt
