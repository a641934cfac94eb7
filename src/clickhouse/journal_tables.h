#pragma once

// The journal's tables, which are only ever appended to. docs/clickhouse-publication.md describes them.

#include <chrono>
#include <optional>
#include <string>
#include <vector>

#include "clickhouse/table_state.h"
#include "ports/run_record.h"

namespace waybill::clickhouse {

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
  /// Newest first. `writtenSince` adds closed runs whose last row is that recent.
  std::vector<RunRecord> openRuns(std::optional<Instant> writtenSince = std::nullopt);
  std::vector<RunRecord> closedRuns(size_t limit);
  std::optional<RunRecord> find(const std::string& runKey);
  bool holdsFence(const RunRecord& run);
  std::optional<std::string> evidence(const std::string& runKey);
  /// By the server's clock.
  Instant now();

  void addIntent(const Intent& intent, const Receipt& receipt, Instant snapshotAt);
  std::vector<Intent> intents(const std::string& runKey);
  /// Whether the table with this UUID is the target, or was when a later attempt read it.
  bool hasBeenTarget(const std::string& uuid);
  /// Turns an intent into the run's receipt, unless it has one.
  void addReceipt(const std::string& runKey, const std::string& attempt);
  /// `column` is run_key or run_id.
  std::optional<Receipt> receipt(std::string_view column, const std::string& value);

  void prune(std::chrono::hours age);

 private:
  /// `sql` may use the parameters `schema`, `table` and `value`.
  Query ofTarget(std::string sql, const std::string& value = "") const;
  void insert(std::string_view table, const TextRow& row);
  std::vector<RunRecord> selectRuns(const Query& query);

  Link& link_;
  const TableName& target_;
};

}  // namespace waybill::clickhouse
