#pragma once

// The table `waybill.generations`. docs/clickhouse-publication.md describes it.

#include <chrono>
#include <optional>
#include <string>
#include <vector>

#include "clickhouse/attempts.h"
#include "ports/generations.h"

namespace waybill::clickhouse {

Generation generationOf(const WriteMark& mark);
/// As `Generations::divergence`, for a table that is now `found`.
std::optional<std::string> divergenceOf(const Generation& expected,
                                        const std::optional<TableContents>& found);

/// What an attempt under GenerationRules writes down before it exchanges.
struct GenerationRecord {
  Attempt attempt;
  std::string runId;
  Generation next;
  std::optional<Generation> old;     ///< Unset if there was no target.
  std::chrono::milliseconds age{0};  ///< When it was read.
};

/// The records of one target. The arguments must outlive it.
class GenerationLog {
 public:
  GenerationLog(Link& link, const TableName& target) : link_(link), target_(target), journal_(link, target) {}

  void add(const GenerationRecord& record);

  // These give the oldest first.

  std::vector<GenerationRecord> ofRunId(const std::string& runId);
  /// Empty: of the attempts that found no target.
  std::vector<GenerationRecord> ofOldTable(const std::string& uuid);
  std::vector<GenerationRecord> ofAttempts(const std::vector<std::string>& ids);

 private:
  std::vector<GenerationRecord> select(std::string_view condition, const std::string& value);

  Link& link_;
  const TableName& target_;
  JournalTables journal_;
};

}  // namespace waybill::clickhouse
