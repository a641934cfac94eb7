#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "sets/load_set.h"
#include "sets/servers.h"

namespace waybill::sets {

/// What decides the rows that a table gets.
struct Definition {
  std::string rows;                  ///< A hash of what is read, and of where each column goes.
  std::set<std::string> allowances;  ///< The changes to values that the user has allowed.

  /// Whether a load that succeeded under `earlier` would have published the same under this one.
  bool keeps(const Definition& earlier) const;
};

/// A table of a set, with what must be known about it before the first load.
struct Member {
  const SetTable* table = nullptr;
  size_t target = 0;  ///< Position in Members::targets.
  TableName name;     ///< Of the target, with its schema.
  std::string source;
  Definition definition;
  bool stepped = false;   ///< It is loaded window after window.
  bool replaces = false;  ///< Otherwise it needs an empty target.
  size_t loads = 1;

  /// Whether an earlier load of it stands at any age.
  bool lasts() const { return stepped || !replaces; }
};

/// Where one journal is.
struct TargetServer {
  Endpoint endpoint;
  std::optional<Error> error;  ///< Why the names of its tables could not be resolved.
};

/// The members of a set, and the limits that they share.
struct Members {
  std::vector<Member> all;
  std::vector<TargetServer> targets;
  uint32_t workers = 1;
  uint64_t memoryLimit = 0;
  std::chrono::milliseconds resumeMaxAge{0};
  std::chrono::milliseconds lease{0};
  std::chrono::milliseconds lockTimeout{0};
};

/// Throws ErrorKind::Usage if two tables have one target, or one is its own. Writes nothing.
/// The set must outlive the result.
Members resolveMembers(const LoadSet& set, Servers& servers, const Cancellation& cancellation);

/// The member's windows, or one that is unset if it loads once.
std::vector<std::optional<Interval>> loadsOf(const LoadSet& set, const LoadJob& whole);

}  // namespace waybill::sets
