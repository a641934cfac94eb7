#pragma once

// An attempt to publish can exchange only while its shadow has its name, and nobody uses a name twice.
// So renaming the shadow ("retiring" it) ends the attempt for good, and the UUID of the retired table shows
// whether it had exchanged.

#include <optional>
#include <string>
#include <vector>

#include "clickhouse/journal_tables.h"

namespace waybill::clickhouse {

struct Attempt {
  std::string runKey;
  std::string id;

  /// `retains`: whoever finishes its run is to keep the old table as a generation.
  static Attempt next(const std::string& runKey, bool retains);
  /// From the name of its shadow, retired or not.
  static Attempt of(const TableName& shadow);
  bool retains() const;
  TableName shadow(const TableName& target) const;
  TableName retired() const;
  TableName retained(const TableName& target) const;
  bool operator==(const Attempt&) const = default;
};

/// The lock that the owner of a run holds.
std::string presenceLock(const RunRecord& run);
/// Stands for the table in the names of locks and shadows.
std::string hashOf(const TableName& target);
/// What the names of the target's shadows start with.
std::string shadowPrefix(const TableName& target);
/// Where the old table of a run is kept if it holds another writer's changes.
TableName displacedTable(const std::string& runKey);

/// An attempt that is known to have exchanged, added its receipt, and been retired.
struct Commit {
  std::string runKey;
  Intent intent;
};

/// The attempts of all runs on one target. The arguments must outlive it.
class Attempts {
 public:
  struct Outcome {
    std::optional<Intent> published;
    /// Holds what the target was, until it is dropped or kept.
    std::optional<TableName> oldTable;
    bool hasDisplacedTable = false;
    std::vector<TableName> stages;
  };

  Attempts(Link& link, const TableName& target) : link_(link), target_(target), journal_(link, target) {}

  /// Those whose shadow has not been retired.
  std::vector<Attempt> underWay();
  /// The run of one of `attempts` that is alive and may still exchange.
  std::optional<RunRecord> findLiveRun(const std::vector<Attempt>& attempts);
  void retire(const Attempt& attempt);
  /// Also drops the shadow if its run is closed, since then nobody else will.
  void retireRival(const Attempt& attempt);
  /// Ends every attempt of the run, adds the receipt if one has published, and drops the others' shadows.
  /// Anyone may do this at any time. `known` spares reading the journal, if it is of this run.
  Outcome settle(const std::string& runKey, const std::optional<Commit>& known = std::nullopt);

 private:
  Link& link_;
  const TableName& target_;
  JournalTables journal_;
};

struct OwnTable {
  TableName name;
  std::string uuid;
};

/// The tables of the database `waybill` whose names start with one of these.
std::vector<OwnTable> listOwnTables(Link& link, const std::vector<std::string>& prefixes);
/// Returns at once. The server frees the space later, when the last reader is done.
void dropTables(Link& link, const std::vector<TableName>& tables);
/// Does nothing if `from` is missing.
void renameTable(Link& link, const TableName& from, const TableName& to);

}  // namespace waybill::clickhouse
