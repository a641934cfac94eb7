#pragma once

#include <optional>

#include "clickhouse/generation_log.h"

namespace waybill::clickhouse {

/// Holds one attempt to publish to its GenerationRules. Each step throws BrokenRuleError for a breach.
/// The arguments must outlive it.
class GenerationGuard {
 public:
  GenerationGuard(Link& link, const TableName& target, const GenerationRules& rules)
      : link_(link), target_(target), rules_(rules) {}

  /// `found` is what the attempt will replace.
  void checkTarget(const std::optional<TableContents>& found);
  /// When the shadow has the rows that it keeps, and no others.
  void weighKeptRows(const TableName& shadow);
  void weighNewRows(const TableName& shadow);
  /// Looks at the target once more, and writes both generations down.
  void record(const Attempt& attempt, const std::string& runId);

 private:
  void requireGeneration(const Generation& expected, const std::optional<TableContents>& found) const;
  /// Adds the shadow's parts that meet `condition`.
  void weigh(const TableName& shadow, std::string_view condition);

  Link& link_;
  const TableName& target_;
  const GenerationRules& rules_;
  std::optional<Generation> old_;
  uint64_t writtenBytes_ = 0;
  int64_t lastWeighedBlock_ = 0;
};

}  // namespace waybill::clickhouse
