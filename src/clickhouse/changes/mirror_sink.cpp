#include <fmt/core.h>

#include <numeric>

#include "clickhouse/attempts.h"
#include "clickhouse/changes/change_sinks.h"
#include "clickhouse/changes/mirror_design.h"
#include "clickhouse/changes/old_generations.h"
#include "clickhouse/changes/stream_sink.h"
#include "clickhouse/lasting_table.h"
#include "clickhouse/layout_planner.h"
#include "clickhouse/mirror_mark.h"
#include "clickhouse/table_state.h"

namespace waybill::clickhouse {
namespace {

class MirrorSink : public StreamSink {
 public:
  MirrorSink(ClientPool& pool, ChangeSinkOptions options, const Cancellation& cancellation)
      : StreamSink(pool, std::move(options), cancellation), old_(options_.table) {}

  TargetPlan plan(std::span<const ColumnRequest> requests, const TableDesign& design,
                  Problems& problems) override {
    Link link = connect();
    if (!admit(link, problems)) return {};
    checkTarget(tables_.look(link), problems);
    Layout layout{.table = options_.table};
    planned_ = designMirror(link, layout, requests, design, problems);
    const TableName generation = tables_.as(Role::Generation, "ID");
    layout.plan.createStatement =
        fmt::format("{};\n{}", planned_.generationStatement(generation),
                    planned_.createView(options_.table, generation, link.profile()));
    layout.plan.notes.emplace_back("the mirror is a view; readers never wait, and see whole batches");
    return layout.plan;
  }

  TableName beginGeneration() override {
    return asClaimant([&](Link& link) {
      claim_.look(link);
      snapshot_ = tables_.newName(Role::Stage);
      link.execute({planned_.createSnapshotTable(snapshot_)});
      return snapshot_;
    });
  }

  void switchGeneration(const std::string& checkpoint) override {
    asClaimant([&](Link& link) {
      const TableName generation = tables_.newName(Role::Generation);
      const TableName view = tables_.newName(Role::Scratch);
      planned_.createGeneration(link, generation);
      checkDefinitionIsStored(link, generation);
      link.execute(planned_.copySnapshot(generation, snapshot_));
      link.execute({planned_.createView(view, generation, link.profile())});
      checkDefinitionIsStored(link, view);

      const Sighting before = lookAtOwnTarget(link);
      const SeenTable* created = before.find(generation.name);
      if (created == nullptr)
        throw Error(ErrorKind::Failed, generation.describe() + " was dropped; run again");
      const BoundCheckpoint next{created->uuid, checkpoint};
      announce(link, next);
      const std::string name = quoteTable(options_.table);
      claim_.execute(link, {before.target ? fmt::format("EXCHANGE TABLES {} AND {}", quoteTable(view), name)
                                          : fmt::format("RENAME TABLE {} TO {}", quoteTable(view), name)});
      current_ = next;
      dropTables(link, {view, snapshot_});
      leave(link, before);
      bind(claim_.look(link));
    });
  }

  void drop() override {
    asClaimant([&](Link& link) {
      // A DROP could not be kept from running after another claimant has made a new mirror.
      const TableName gate = tables_.newName(Role::Scratch);
      const TableName passed = tables_.newName(Role::Scratch);
      const TableName view = tables_.newName(Role::Scratch);
      link.execute({fmt::format("CREATE VIEW {} AS SELECT 1", quoteTable(gate))});
      const Sighting before = lookAtOwnTarget(link);
      if (before.target) {
        claim_.execute(link, {fmt::format("RENAME TABLE {} TO {}, {} TO {}", quoteTable(gate),
                                          quoteTable(passed), quoteTable(options_.table), quoteTable(view))});
      }
      current_ = {};
      targetUuid_.clear();
      dropTables(link, {gate, passed, view});
      leave(link, before);
    });
  }

  Opened open(std::span<const ColumnRequest> requests, const TableDesign& design) override {
    return asClaimant([&](Link& link) {
      bind(claim_.look(link));
      Layout layout{.table = options_.table, .found = TableState{}};
      Problems problems;
      matchTable(link, layout, requests, readColumns(link, rows_.value().name), problems);
      problems.throwIfAny();
      opened_ = {layout.staged, design.key, rows_.value().partitionKey};
      buffer_ = RowBuffer(opened_.sentColumns(link.profile()));
      Opened opened;
      for (const auto& column : layout.plan.columns) opened.columns.push_back(column.value());
      return opened;
    });
  }

  /// Changes come in the source's order and are applied once, so counting them orders them, in 8 bytes.
  void add(const Changes& changes) override {
    const size_t rows = changes.rows.rows;
    if (firstVersion_ == 0) firstVersion_ = ++lastVersion_;
    std::vector<int64_t> versions(rows);
    std::iota(versions.begin(), versions.end(), static_cast<int64_t>(lastVersion_ + 1));
    lastVersion_ += rows;
    std::vector<int64_t> weights(rows);
    const int64_t live = opened_.weightOf(true);
    const int64_t gone = opened_.weightOf(false);
    for (size_t row = 0; row < rows; ++row) {
      const Operation operation = changes.operations[row];
      weights[row] = operation == Operation::Insert || operation == Operation::AfterUpdate ? live : gone;
    }
    Batch batch = changes.rows;
    batch.columns.push_back({reinterpret_cast<const char*>(versions.data())});
    batch.columns.push_back({reinterpret_cast<const char*>(weights.data())});
    buffer_.add(batch);
  }

 private:
  std::optional<MirrorMark> ownMark(const Sighting& sighting) const {
    if (!sighting.target) return std::nullopt;
    const std::optional<MirrorMark> mark = MirrorMark::of(sighting.target->engine, sighting.target->comment);
    return mark && tables_.has(Role::Generation, mark->generation) ? mark : std::nullopt;
  }

  void checkTarget(const Sighting& sighting, Problems& problems) const {
    if (!sighting.target) return;
    if (ownMark(sighting)) return checkViews(*sighting.target, problems);
    problems.add(fmt::format("target {} exists, and is {}; drop or rename it, or choose another target",
                             options_.table.describe(),
                             MirrorMark::of(sighting.target->engine, sighting.target->comment)
                                 ? "a mirror that was made under another name"
                                 : "not a mirror that waybill made"));
  }

  /// Throws unless the name is free or our mirror's.
  Sighting lookAtOwnTarget(Link& link) {
    Sighting sighting = claim_.look(link);
    Problems problems;
    checkTarget(sighting, problems);
    problems.throwIfAny();
    targetUuid_ = sighting.target ? sighting.target->uuid : "";
    return sighting;
  }

  /// Drops what belonged to the generation that was shown.
  void leave(Link& link, const Sighting& before) {
    dropStage(link);
    if (inlet_) dropTables(link, {*inlet_});
    inlet_.reset();
    if (const SeenTable* rows = rowsIn(before)) old_.retire(link, {rows->name}, {});
  }

  const SeenTable* rowsIn(const Sighting& sighting) const override {
    const std::optional<MirrorMark> mark = ownMark(sighting);
    return mark ? sighting.find(mark->generation) : nullptr;
  }

  /// A version goes only when a greater one takes its place.
  bool hasLanded(Link& link, const TableName& rows, const std::string& proof) override {
    return !link.query({fmt::format("SELECT 1 FROM {} WHERE {} >= {{first:Int64}} LIMIT 1", quoteTable(rows),
                                    MirrorDesign::kVersion),
                        {{"first", proof}}})
                .empty();
  }

  /// A second copy of a row with a key changes nothing. A stage of rows without one is a single part.
  void complete(Link& link, const TableName& rows, const TableName& stage,
                const std::string& /*proof*/) override {
    if (readTableState(link, rows).value().engine == "ReplacingMergeTree")
      claim_.execute(link, attachStatement(rows, stage));
  }

  bool takesInserts() const override { return opened_.partitionKey.empty(); }
  std::string proofOfBuffer() const override { return std::to_string(firstVersion_); }

  TableName inlet(Link& link) override {
    if (takesInserts()) return stage(link);
    if (!inlet_) link.execute({opened_.createInlet(inlet_.emplace(tables_.newName(Role::Scratch)))});
    return *inlet_;
  }

  std::string sealStage(Link& link) override {
    if (opened_.key.empty()) {
      link.execute({.sql = fmt::format("OPTIMIZE TABLE {} FINAL", quoteTable(stage(link))),
                    .settings = {{"optimize_throw_if_noop", "1"}}});
    }
    if (!inlet_) return proofOfBuffer();
    const uint64_t placed =
        link.execute(opened_.placeChanges(stage(link), *inlet_, rows_.value().name, firstVersion_));
    link.execute({"TRUNCATE TABLE " + quoteTable(*inlet_)});
    return placed == 0 ? "" : proofOfBuffer();
  }

  void afterClaim(Link& link, const Sighting& sighting) override {
    std::vector<TableName> unused = tables_.namesOf(Role::Generation, sighting);
    if (const SeenTable* rows = rowsIn(sighting)) std::erase(unused, rows->name);
    old_.retire(link, std::move(unused), sighting.target ? sighting.target->age : std::chrono::days(1));
  }

  void afterCommit(Link& link) override {
    firstVersion_ = 0;
    old_.dropIfDue(link);
  }

  MirrorDesign planned_;
  MirrorDesign opened_;
  TableName snapshot_;
  std::optional<TableName> inlet_;
  uint64_t firstVersion_ = 0;  ///< Below every change of this batch, and above all earlier ones.
  OldGenerations old_;
};

}  // namespace

std::unique_ptr<ChangeSink> makeMirrorSink(ClientPool& pool, ChangeSinkOptions options,
                                           const Cancellation& cancellation) {
  return std::make_unique<MirrorSink>(pool, std::move(options), cancellation);
}

}  // namespace waybill::clickhouse
