#pragma once

// The journal's tables, which are only ever appended to. docs/clickhouse-publication.md describes them.

#include <chrono>
#include <future>
#include <optional>
#include <string>
#include <vector>

#include "clickhouse/table_state.h"
#include "ports/run_record.h"

namespace waybill::clickhouse {

inline constexpr std::string_view kOfTarget =
    "target_schema = {schema:String} AND target_table = {table:String}";

/// What an attempt writes down before it exchanges its shadow with the target.
struct Intent {
  std::string attempt;
  std::string shadowUuid;
  std::optional<WriteMark> replaced;  ///< Unset if there was no target.
  bool hasReceipt = false;            ///< Whether its run had one, when the intent was read.
};

/// The rows of one target table. The arguments must outlive it.
class JournalTables {
 public:
  JournalTables(Link& link, const TableName& target) : link_(link), target_(target) {}

  bool exist();
  void create();

  /// Of all rows of a run, the one with the greatest fence, owner and sequence counts. Without `startedAt`
  /// the run starts now.
  void append(const RunRecord& run, uint64_t sequence, const std::optional<std::string>& evidence);
  /// Newest first.
  std::vector<RunRecord> openRuns();
  /// Those, and the closed run that was written last.
  std::vector<RunRecord> openRunsAndLastClosed();
  struct Changes {
    std::vector<RunRecord> runs;  ///< The open ones, and the closed ones that were written since.
    Instant firstStart;           ///< Of all runs, if there is any of those.
  };
  Changes changesSince(Instant time);
  std::vector<RunRecord> closedRuns(size_t limit);
  std::optional<RunRecord> find(const std::string& runKey);
  bool holdsFence(const RunRecord& run);
  /// The same, on another connection.
  std::future<bool> askForFence(const RunRecord& run) const;
  std::optional<std::string> evidence(const std::string& runKey);

  void addIntent(const Intent& intent, const Receipt& receipt, Instant snapshotAt);
  std::vector<Intent> intents(const std::string& runKey);
  /// Whether the table with this UUID is the target, or was when a later attempt read it.
  bool hasBeenTarget(const std::string& uuid);
  /// Turns an intent into the run's receipt, unless it has one.
  void addReceipt(const std::string& runKey, const std::string& attempt);
  /// `column` is run_key or run_id.
  std::optional<Receipt> receipt(std::string_view column, const std::string& value);

  /// Deleting rewrites parts, so `prune` does nothing until a run is older than `age` by this much.
  static constexpr std::chrono::hours kPruneSlack{24};
  void prune(std::chrono::hours age);

  /// `sql` may use the parameters `schema`, `table` and `value`, and so `kOfTarget`.
  Query ofTarget(std::string sql, const std::string& value = "") const;
  void insert(std::string_view table, const TextRow& row);

 private:
  std::vector<RunRecord> selectRuns(const Query& query);

  Link& link_;
  const TableName& target_;
};

}  // namespace waybill::clickhouse
