#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <vector>

#include "clickhouse/link.h"

namespace waybill::clickhouse {

/// What one of a stream's hidden tables is for.
enum class Role {
  Claim,       ///< An empty view that exists for as long as its maker may write.
  Generation,  ///< The rows of a mirror.
  Stage,       ///< Rows that an ATTACH will show.
  Retired,     ///< The stage of an earlier claimant, under a name that its ATTACH cannot find.
  Scratch,     ///< Anything that a later claimant can drop at once.
};

struct SeenTable {
  TableName name;
  std::string uuid;
  std::string engine;
  std::string engineClause;
  std::string partitionKey;
  std::string comment;
  std::string views;  ///< The names of the materialized views that its inserts feed.
  std::chrono::seconds age{0};
};

/// A stream's target and its hidden tables, at one moment.
struct Sighting {
  std::optional<SeenTable> target;
  std::vector<SeenTable> hidden;

  const SeenTable* find(const std::string& name) const;
};

/// Names the hidden tables of one stream, which lie beside its target: `_waybill_<hash>_<role>_<id>`.
class StreamTables {
 public:
  StreamTables(TableName target, const std::string& stream);

  const TableName& target() const { return target_; }
  const std::string& prefix() const { return prefix_; }
  TableName newName(Role role) const;
  /// The name with the same id and another role.
  TableName as(Role role, const std::string& name) const;
  bool has(Role role, const std::string& name) const;

  Sighting look(Link& link) const;
  std::vector<TableName> namesOf(Role role, const Sighting& sighting) const;

 private:
  std::string prefixOf(Role role) const;

  TableName target_;
  std::string prefix_;
};

}  // namespace waybill::clickhouse
