#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "mssql/source_catalog.h"
#include "ports/server.h"

namespace waybill::mssql {

/// How one SELECT is made to see the source as of one moment.
struct Isolation {
  std::string_view level;   ///< Empty: READ COMMITTED.
  std::string_view hints;   ///< Follow the table's name.
  std::string_view note;    ///< For the plan.
  bool unchanging = false;  ///< Nothing writes, so several statements see the same rows.
  bool unsteady = false;    ///< It is not, and the caller makes up for that.

  /// A batch that runs `select` so, and leaves the session as it was.
  std::string around(const std::string& select) const;
};

/// Adds a problem, about the source called `name`, if there is no way that the user has allowed.
Isolation chooseIsolation(const SourceEntry& entry, const DatabaseInfo& database,
                          const SourceOptions& options, const std::string& name, Problems& problems);

}  // namespace waybill::mssql
