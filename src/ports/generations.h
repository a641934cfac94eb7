#pragma once

// Where a load publishes by exchanging tables, each table that has had the target's name is a generation.

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/table_name.h"

namespace waybill {

struct Generation {
  std::string uuid;
  /// Shows whether its rows or definition have been changed since; merges and restarts do not count.
  /// Versioned ASCII of at most 200 bytes, to be stored. Only `Generations::divergence` can compare two.
  std::string mark;
};

/// Makes a load prove its window in the new table by digest, record both generations, and retain the old.
/// A load that breaks a rule fails before the exchange.
struct GenerationRules {
  std::optional<Generation> expected;   ///< What the target must still be. Unset: anything, or missing.
  std::optional<uint64_t> shadowBytes;  ///< The most that may be newly written. Linked parts are free.
};

/// What a load under GenerationRules did to the target.
struct Succession {
  enum class Outcome { NotPublished, Published, Unproven };

  Outcome outcome = Outcome::NotPublished;
  // These two are filled unless it is NotPublished.
  std::optional<std::string> oldUuid;  ///< Unset if the load created the table.
  Generation next;                     ///< As it was just before the exchange.
  std::string doubt;                   ///< Why it is Unproven.
};

struct RetainedGeneration {
  std::string uuid;
  TableName table;  ///< Where it can be read.
  std::string successorUuid;
  std::string runId;                 ///< Of the load that replaced it.
  std::chrono::milliseconds age{0};  ///< Since then, by the server's clock.
  uint64_t bytes = 0;                ///< With the parts that it shares with other generations.
};

/// The generations of one target table. One thread. Every call may be repeated.
class Generations {
 public:
  virtual ~Generations() = default;

  /// Nothing if there is no such table.
  virtual std::optional<Generation> current() = 0;
  /// What someone has done since the target was `expected`, such as "replaced the table". Nothing if it is
  /// untouched.
  virtual std::optional<std::string> divergence(const Generation& expected) = 0;
  /// First ends any attempt of that run id that could still exchange, so NotPublished holds until the load
  /// is run again. A load that is Published but was cut short must be run again to retain the old table.
  virtual Succession successionOf(const std::string& runId) = 0;

  /// Oldest first.
  virtual std::vector<RetainedGeneration> retained() = 0;
  /// What reads or depends on a retained generation, or has changed it, each as a phrase for the user.
  virtual std::vector<std::string> obstaclesToDrop(const std::string& uuid) = 0;
  /// Drops the retained generation with exactly this UUID, unless there are obstacles, which it gives.
  /// With none, no table has that UUID any more, whoever dropped it.
  virtual std::vector<std::string> drop(const std::string& uuid) = 0;
};

}  // namespace waybill
