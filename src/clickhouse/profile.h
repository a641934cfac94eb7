#pragma once

#include <map>
#include <string>

#include "clickhouse/http_client.h"
#include "core/error.h"

namespace waybill::clickhouse {

/// What a server is, and the settings in force there for one user.
struct Profile {
  struct Setting {
    std::string value;
    bool changeable = false;
  };

  std::string serverVersion;  ///< Such as `25.8.1.1`.
  std::string database;       ///< The one that a table name without a database refers to.
  std::map<std::string, Setting> settings;
  /// Dates run from year 1 to 9999. Older servers show those outside 1900 to 2299 as the nearest inside.
  bool hasAllYears = false;
  std::string obstacle;  ///< Why this user cannot be used at all. If set, nothing else is.

  bool has(const std::string& name) const { return settings.contains(name); }
  bool mayChange(const std::string& name) const { return has(name) && settings.at(name).changeable; }
};

Profile readProfile(HttpClient& client, const Cancellation& cancellation);

struct ReadingSettings {
  Settings changes;
  /// False if a setting that we cannot change would shorten even the answers of the catalog.
  bool catalogIsWhole = true;
};

/// The settings that a source needs and may change. A setting that shortens results is a problem for a
/// table. For the user's own query it is a problem only if it cuts the result off and cannot be lifted:
/// filters are then part of the request.
ReadingSettings settingsForReading(const Profile& profile, const Endpoint& endpoint, bool ownQuery,
                                   bool wantsJson, Problems& problems);

/// The settings that a target needs and may change. Those that it may not change are problems.
Settings settingsForWriting(const Profile& profile, const Endpoint& endpoint, Problems& problems);

/// Those under which `toJSONString` writes exact text, in the one form that we document.
Settings jsonSettings();

}  // namespace waybill::clickhouse
