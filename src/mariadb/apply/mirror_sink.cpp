#include "mariadb/apply/mirror_sink.h"

#include <fmt/core.h>

#include "core/random_key.h"
#include "mariadb/apply/applier.h"
#include "mariadb/apply/mirror_store.h"
#include "mariadb/sink.h"

namespace waybill::mariadb {
namespace {

/// Not a count, so that a checkpoint of a batch that was undone can never be taken for a later one's.
int64_t newBatchNumber() {
  constexpr size_t kDigits = 15;
  return std::stoll(randomKey().substr(0, kDigits), nullptr, 16);
}

class MirrorSink : public Mirror {
 public:
  MirrorSink(TargetServer& server, const ChangeSinkOptions& options, const Cancellation& cancellation)
      : server_(server),
        lockTimeout_(options.lockTimeout),
        cancellation_(cancellation),
        name_(resolveTarget(*connect(), options.table)),
        store_(name_) {}

  const TableName& table() const override { return name_; }
  bool isInnoDb() const override { return current_ && !current_->columnStore; }
  bool hasPending() const override { return applier_ && applier_->hasChanges(); }

  std::optional<std::string> checkpoint() override {
    const Link link = connect();
    const Sighting sighting = lookAt(*link, name_);
    const auto stored = sighting.generation ? store_.read(*link, *sighting.generation) : std::nullopt;
    return stored ? std::optional(stored->checkpoint) : std::nullopt;
  }

  std::optional<std::string> claim() override {
    Link link = connect();
    store_.claim(link);
    return settle(link);
  }

  TargetPlan plan(std::span<const ColumnRequest> requests, const TableDesign& design,
                  Problems& problems) override {
    const Link link = connect();
    return planned_.emplace(*link, server_.settings(*link), name_, requests, design, problems).plan();
  }

  TableName beginGeneration() override {
    Link link = enter();
    next_ = planned_.value().create(link);
    return next_->rows;
  }

  void switchGeneration(const std::string& checkpoint) override {
    Link link = enter();
    const bool replaces = lookAtOwnTarget(link).exists;
    store_.add(*link, next_.value(), {checkpoint});
    planned_.value().show(link, *next_, replaces);
    settle(link);
  }

  void drop() override {
    Link link = enter();
    if (lookAtOwnTarget(link).exists) {
      link->execute(fmt::format("RENAME TABLE {} TO {}", quoteTable(name_),
                                quoteTable({name_.schema, newMirrorName(name_)})));
    }
    settle(link);
  }

  Opened open(std::span<const ColumnRequest> requests, const TableDesign& design) override {
    Link link = enter();
    std::optional<CatalogTable> table = current_ ? findTable(*link, current_->rows) : std::nullopt;
    if (!table) store_.refuseLoss();
    // It is a load that must not go into a mirror.
    if (isInnoDb()) table->comment.clear();
    Problems problems;
    const Layout layout = planLayout(*link, server_.settings(*link), name_, table, requests, {}, problems);
    problems.throwIfAny();
    applier_.emplace(*current_, *table, layout, requests, design).prepareStage(link);
    Opened opened{.sameAsSource = behavesAs(*link, *current_, design.nativeDefinition)};
    for (const auto& column : layout.plan.columns) opened.columns.push_back(column.value());
    return opened;
  }

  void add(const Changes& changes) override { applier_.value().add(changes); }
  uint64_t bufferedBytes() const override { return applier_ ? applier_->bufferedBytes() : 0; }

  uint64_t countRows() override {
    return connect()->queryRow("SELECT COUNT(*) AS found FROM " + quoteTable(name_)).number("found");
  }

  void spill() override {
    if (bufferedBytes() == 0) return;
    if (const auto transaction = joined_.lock()) return applyPending(transaction);
    Link link = enter();
    applier_->spill(link);
  }

  void commit(const std::string& checkpoint) override {
    if (!current_) store_.refuseLoss();
    isInnoDb() ? commitToInnoDb(checkpoint) : commitToColumnStore(checkpoint);
  }

  void applyPending(const std::shared_ptr<SharedTransaction>& transaction) override {
    if (!isInnoDb()) throw Error(ErrorKind::Failed, name_.describe() + " cannot share a transaction");
    if (joined_.lock() != transaction) join(transaction->link());
    joined_ = transaction;
    if (!hasPending()) return;
    Link& link = transaction->link();
    applier_->apply(link, mayReplace_);
    applier_->emptyStage(link);
  }

  void writeCheckpoint(const std::shared_ptr<SharedTransaction>& transaction,
                       const std::string& checkpoint) override {
    applyPending(transaction);
    store_.update(*transaction->link(), *current_, {checkpoint});
  }

 private:
  Link connect() const { return {server_.pool, lockTimeout_, cancellation_}; }

  Link enter() const {
    Link link = connect();
    link.allow(lockTimeout_, 0);
    store_.enter(link);
    return link;
  }

  void join(Link& link) {
    // Otherwise what was spilled after the transaction began could not be read.
    if (server_.settings(*link).hasSnapshotIsolation) link->execute("SET innodb_snapshot_isolation = OFF");
    link.allow(lockTimeout_, 0);
    mayReplace_ = !store_.enterTable(link, *current_);
  }

  Sighting lookAtOwnTarget(Link& link) const {
    Sighting sighting = lookAt(*link, name_);
    Problems problems;
    refuseStranger(sighting, name_, problems);
    problems.throwIfAny();
    return sighting;
  }

  /// Goes by the generation that has the mirror's name, and removes all else. Gives its checkpoint.
  std::optional<std::string> settle(Link& link) {
    applier_.reset();
    current_ = lookAt(*link, name_).generation;
    const auto stored = current_ ? store_.read(*link, *current_) : std::nullopt;
    const std::string kept = current_ ? current_->mark.generation : "";
    batch_ = stored ? stored->batch : 0;
    store_.keepOnly(*link, stored ? kept : "", batch_);
    dropLeftovers(link, name_, kept);
    return stored ? std::optional(stored->checkpoint) : std::nullopt;
  }

  void commitToInnoDb(const std::string& checkpoint) {
    Link link = connect();
    link->execute("START TRANSACTION");
    join(link);
    if (hasPending()) applier_->apply(link, mayReplace_);
    if (applier_ && !applier_->hasLargeStage()) applier_->emptyStage(link);
    store_.update(*link, *current_, {checkpoint});
    link->execute("COMMIT");
    if (applier_) applier_->emptyStage(link);
  }

  /// The engine shares no transaction with InnoDB. So the checkpoint is stored first, under a number that
  /// the batch's transaction writes into a ColumnStore table.
  void commitToColumnStore(const std::string& checkpoint) {
    Link link = enter();
    if (tableBehind(*link, name_) != current_->rows) store_.refuseLoss();
    if (!hasPending()) return store_.update(*link, *current_, {checkpoint, batch_});
    // The engine reads the stage through a connection of its own, so that has to be committed too.
    applier_->completeStage(link);
    const int64_t batch = newBatchNumber();
    store_.add(*link, *current_, {checkpoint, batch});
    link->execute("SET SESSION columnstore_use_import_for_batchinsert = OFF");
    link->execute("START TRANSACTION");
    const Outcome numbered = link->execute(
        fmt::format("UPDATE {} SET batch = {} WHERE batch = {}", current_->batchTable(), batch, batch_));
    // Under binlog_format=ROW the engine reports no count.
    if (numbered.rows != 1 && lastBatch(*link, *current_) != batch)
      throw Error(ErrorKind::Transient, fmt::format("target {} has moved on meanwhile", name_.describe()));
    applier_->applyStage(link);
    link.refuseWarnings(link->execute("COMMIT"), "ColumnStore did not commit cleanly");
    batch_ = batch;
    applier_->emptyStage(link);
    store_.keepOnly(*link, current_->mark.generation, batch_);
  }

  TargetServer& server_;
  const std::chrono::milliseconds lockTimeout_;
  const Cancellation& cancellation_;
  const TableName name_;
  MirrorStore store_;
  std::optional<GenerationPlan> planned_;
  std::optional<Generation> next_;
  std::optional<Generation> current_;
  int64_t batch_ = 0;
  std::optional<Applier> applier_;
  std::weak_ptr<SharedTransaction> joined_;
  bool mayReplace_ = false;
};

}  // namespace

std::unique_ptr<Mirror> makeMirror(TargetServer& server, const ChangeSinkOptions& options,
                                   const Cancellation& cancellation) {
  return std::make_unique<MirrorSink>(server, options, cancellation);
}

std::vector<std::string> listMirrorCheckpoints(TargetServer& server, const std::string& schema,
                                               const Cancellation& cancellation) {
  const auto list = [&] {
    const Lease connection(server.pool, cancellation);
    return MirrorStore::list(*connection, resolveTarget(*connection, {schema, "*"}).schema);
  };
  std::vector<std::string> checkpoints;
  for (const std::string& name : list()) {
    if (auto text = MirrorSink(server, {{schema, name}}, cancellation).checkpoint())
      checkpoints.push_back(std::move(*text));
  }
  return checkpoints;
}

}  // namespace waybill::mariadb
