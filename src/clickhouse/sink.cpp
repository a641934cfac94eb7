#include "clickhouse/sink.h"

#include <fmt/core.h>

#include <algorithm>

#include "clickhouse/alongside.h"
#include "clickhouse/capacity.h"
#include "clickhouse/gate_queries.h"
#include "clickhouse/journal.h"
#include "clickhouse/journal_tables.h"
#include "clickhouse/layout_planner.h"
#include "clickhouse/native_encoder.h"
#include "clickhouse/publication.h"
#include "clickhouse/publication_checks.h"
#include "clickhouse/stages.h"

namespace waybill::clickhouse {
namespace {

class Session : public SinkSession {
 public:
  Session(ClientPool& pool, const Layout& layout, const SinkOptions& options, const Hints& hints,
          RunRecord run, const Cancellation& cancellation)
      : link_(pool, cancellation),
        layout_(layout),
        options_(options),
        hints_(hints),
        run_(std::move(run)),
        stages_(link_, layout, run_) {}

  /// There is nothing to wait for: an earlier insert that is still on its way cannot add a chunk twice.
  void becomeWriter(uint32_t /*writer*/) override {}
  bool createStage(uint32_t stage) override {
    stages_.create(stage);
    // Whoever takes the run over after this look finds the stage when it cleans up.
    if (JournalTables(link_, layout_.table).holdsFence(run_)) return true;
    stages_.drop(stage);
    return false;
  }
  uint64_t append(uint32_t stage, std::string_view rows) override { return stages_.append(stage, rows); }
  uint64_t countRows(uint32_t stage) override { return stages_.countRows(stage); }
  uint64_t readBack(uint32_t stage, const std::function<void(const Batch&)>& onBatch) override {
    return stages_.readBack(stage, onBatch);
  }
  Capacity capacity() override { return readCapacity(link_, run_.key); }
  uint64_t countFaults(const Gate& gate, const StagedRows& staged) override {
    return gate.type == GateType::CustomSql ? publication_.value().countFaults(gate)
                                            : countStagedFaults(link_, layout_, run_.key, gate, staged);
  }
  std::optional<uint64_t> beginPublication(const Replacement& replacement) override {
    return publication_.emplace(link_, layout_, run_, options_).begin(replacement);
  }
  uint64_t insertStages(const StagedRows& staged) override { return publication_.value().insert(staged); }
  uint64_t readReplacement(const std::function<void(const Batch&)>& onBatch) override {
    return publication_.value().readReplacement(onBatch);
  }
  bool recordPublication(const Receipt& receipt) override { return publication_.value().record(receipt); }
  void commitPublication() override { *hints_.commit = publication_.value().commit(); }

 private:
  Link link_;
  const Layout& layout_;
  const SinkOptions& options_;
  const Hints& hints_;
  const RunRecord run_;
  Stages stages_;
  std::optional<Publication> publication_;
};

class Sink : public StagedSink {
 public:
  Sink(ClientPool& pool, std::shared_ptr<KnownServer> known, SinkOptions options,
       const Cancellation& cancellation)
      : link_(pool, cancellation), hints_{std::move(known)}, options_(std::move(options)) {}

  TableName resolveName() override {
    const Profile& profile = link_.profile();
    Problems problems;
    settingsForWriting(profile, link_.pool().endpoint(), problems);
    problems.throwIfAny();
    serverVersion_ = "ClickHouse " + profile.serverVersion;
    if (options_.table.schema.empty()) options_.table.schema = profile.database;
    return options_.table;
  }

  std::string serverVersion() const override { return serverVersion_; }

  std::unique_ptr<Journal> openJournal() override {
    resolveName();
    return makeJournal(link_.pool(), options_, link_.cancellation(), hints_);
  }

  TargetTable inspect() override {
    TargetTable target{resolveName()};
    capacity_ = alongside(link_, [](Link& other) { return readCapacity(other, ""); });
    // The definition comes first, so that an unchanged one shows that these columns are unchanged.
    table_ = readTableState(link_, target.name);
    target.exists = table_.has_value();
    findings_ = alongside(link_, [this, table = table_](Link& other) {
                  Findings found;
                  checkPublishable(other, *hints_.server, options_, table, found.problems, found.notes);
                  return found;
                }).share();
    columns_ = table_ ? readColumns(link_, target.name) : std::vector<CatalogColumn>{};
    for (const CatalogColumn& column : columns_) {
      if (!column.isComputed()) target.columnNames.push_back(column.name);
    }
    return target;
  }

  TargetPlan prepare(std::span<const ColumnRequest> requests, const TableDesign& design, bool windowed,
                     Problems& problems) override {
    layout_ = {.table = options_.table, .found = table_, .windowed = windowed};
    if (options_.table.schema == kOwnDatabase)
      problems.add("the database waybill is for the journal and the stages; load into another");
    if (table_ && MirrorMark::of(table_->engine, table_->comment)) {
      problems.add(
          fmt::format("target {} is a mirror, which only `waybill replicate` may write to; load into "
                      "another table, or drop it first",
                      options_.table.describe()));
      layout_.plan.columns.resize(requests.size());
      return layout_.plan;
    }
    if (!requests.empty() && table_) matchTable(link_, layout_, requests, columns_, problems);
    if (!requests.empty() && !table_) designTable(link_, layout_, requests, design, problems);
    if (!table_ && !design.engine.empty()) checkEngine(options_.table, design.engine, problems);
    if (options_.generations) checkProvable(design, problems);
    const auto& [obstacles, notes] = findings_.get();
    for (const std::string& obstacle : obstacles.messages()) problems.add(obstacle);
    layout_.plan.notes.insert(layout_.plan.notes.end(), notes.begin(), notes.end());
    // Linked parts take no more space.
    layout_.plan.compressesRows = layout_.linksStages;
    return layout_.plan;
  }

  bool hasRows() override {
    if (!table_ || !table_->engine.ends_with("MergeTree")) return false;
    try {
      return !link_.query({fmt::format("SELECT 1 FROM {} LIMIT 1", quoteTable(options_.table))}).empty();
    } catch (const ServerError& error) {
      // `prepare` has named the grant.
      if (error.deniesAccess()) return false;
      throw;
    }
  }

  Capacity capacity() override { return capacity_.valid() ? capacity_.get() : readCapacity(link_, ""); }
  std::unique_ptr<RowEncoder> makeEncoder() override { return makeNativeEncoder(layout_.staged); }

  std::unique_ptr<SinkSession> connect(const RunRecord& run, const Cancellation& cancellation) override {
    return std::make_unique<Session>(link_.pool(), layout_, options_, hints_, run, cancellation);
  }
  /// A session's connection goes back to the pool by itself.
  void release(std::unique_ptr<SinkSession> /*session*/) override {}

 private:
  struct Findings {
    Problems problems;
    std::vector<std::string> notes;
  };

  /// The new table must give back exactly what was staged.
  void checkProvable(const TableDesign& design, Problems& problems) const {
    if (!table_ && !design.engine.empty() && design.engine != "MergeTree" && design.engine != "MergeTree()")
      refuseChangingRows(options_.table, problems);
    for (const Layout::Staged& staged : layout_.staged) {
      const auto column = std::ranges::find(columns_, staged.name, &CatalogColumn::name);
      if (!staged.type.nested && (column == columns_.end() || column->defaultKind != "EPHEMERAL")) continue;
      problems.add(
          fmt::format("column {} of target {} is nested or EPHEMERAL, so its contents could not be proven; "
                      "make it a stored column of a plain type",
                      staged.name, options_.table.describe()));
    }
  }

  Link link_;
  const Hints hints_;
  SinkOptions options_;
  std::string serverVersion_;
  std::optional<TableState> table_;
  std::vector<CatalogColumn> columns_;
  Layout layout_;
  // Asked for by `inspect`, since admission goes on to them.
  std::future<Capacity> capacity_;
  std::shared_future<Findings> findings_;
};

}  // namespace

std::unique_ptr<StagedSink> makeSink(ClientPool& pool, std::shared_ptr<KnownServer> known,
                                     SinkOptions options, const Cancellation& cancellation) {
  return std::make_unique<Sink>(pool, std::move(known), std::move(options), cancellation);
}

}  // namespace waybill::clickhouse
