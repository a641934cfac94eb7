#pragma once

#include <future>
#include <optional>

#include "clickhouse/attempts.h"
#include "clickhouse/generation_guard.h"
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
        attempts_(link, layout.table) {
    if (options.generations) guard_.emplace(link, layout.table, *options.generations);
  }

  std::optional<uint64_t> begin(const Replacement& replacement);
  uint64_t insert(const StagedRows& staged);
  /// For a CustomSql gate.
  uint64_t countFaults(const Gate& gate);
  uint64_t readReplacement(const std::function<void(const Batch&)>& onBatch);
  bool record(const Receipt& receipt);
  Commit commit();

 private:
  /// Ends with a shadow, and with no other attempt able to exchange until this one is retired.
  void awaitTurn(std::chrono::milliseconds lockTimeout);
  /// These two say what is in the way, if anything.
  std::optional<std::string> findObstacle(std::vector<Attempt> others);
  std::optional<std::string> tryTurn();
  void readTarget();
  void checkTarget();
  uint64_t keepRowsOutsideWindow();
  bool canLink(const std::vector<TableName>& stages) const;
  Intent intent() const;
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
  std::optional<GenerationGuard> guard_;
  std::string window_;  ///< Its condition. Empty: the whole table is replaced.
  bool targetExists_ = false;
  std::optional<TableContents> target_;
  std::future<std::vector<std::string>> feeders_;
  std::vector<TableState> stages_;  ///< Only if they may be linked.
  std::optional<Shadow> shadow_;
  uint64_t keptRows_ = 0;
};

}  // namespace waybill::clickhouse
