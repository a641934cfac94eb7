#pragma once

#include <optional>

#include "clickhouse/attempts.h"
#include "clickhouse/layout.h"
#include "clickhouse/shadow.h"
#include "ports/server.h"

namespace waybill::clickhouse {

/// One attempt to publish a run, in the steps of SinkSession. The arguments must outlive it.
/// What it leaves after a failure is the journal's to clear.
class Publication {
 public:
  Publication(Link& link, const Layout& layout, const RunRecord& run, const SinkOptions& options)
      : link_(link),
        layout_(layout),
        run_(run),
        options_(options),
        journal_(link, layout.table),
        attempts_(link, layout.table) {}

  std::optional<uint64_t> begin(const Replacement& replacement);
  uint64_t insert(const StagedRows& staged);
  /// For a CustomSql gate.
  uint64_t countFaults(const Gate& gate);
  bool record(const Receipt& receipt);
  void commit();

 private:
  /// Ends with a shadow, and with no other attempt able to exchange until this one is retired.
  void awaitTurn(const Replacement& replacement);
  /// These two say what is in the way, if anything.
  std::optional<std::string> findObstacle(std::vector<Attempt> others, bool linksTarget);
  std::optional<std::string> tryTurn(bool linksTarget);
  void readTarget();
  void checkTarget();
  uint64_t keepRowsOutside(const TargetWindow& window, uint64_t targetRows);
  std::string conditionFor(const TargetWindow& window) const;
  [[noreturn]] void refuseChange(std::string_view what) const;
  template <class Step>
  auto whileShadowLasts(Step step);

  Link& link_;
  const Layout& layout_;
  const RunRecord& run_;
  const SinkOptions& options_;
  JournalTables journal_;
  Attempts attempts_;
  Attempt attempt_;
  bool targetExists_ = false;
  std::optional<TableState> target_;
  std::optional<WriteMark> replaced_;
  std::optional<Shadow> shadow_;
  uint64_t keptRows_ = 0;
};

}  // namespace waybill::clickhouse
