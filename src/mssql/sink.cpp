#include "mssql/sink.h"

#include <fmt/core.h>

#include <mutex>

#include "mssql/capacity.h"
#include "mssql/gate_queries.h"
#include "mssql/journal.h"
#include "mssql/publication.h"
#include "mssql/row_encoder.h"
#include "mssql/stages.h"

namespace waybill::mssql {
namespace {

class Session : public SinkSession {
 public:
  Session(LinkPool& pool, std::unique_ptr<Link> link, const Layout& layout, RunRecord run)
      : pool_(pool),
        link_(std::move(link)),
        layout_(layout),
        run_(std::move(run)),
        stages_(*link_, layout, run_),
        publication_(*link_, layout, run_) {}

  /// Any other connection is closed, which undoes its transaction. The pool is told of one that was lost.
  ~Session() override {
    if (link_ && (committed_ || !link_->connection().isOpen())) pool_.put(takeLink());
  }
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;

  std::unique_ptr<Link> takeLink() {
    link_->unlockLater(writerLock_);
    return std::move(link_);
  }

  void becomeWriter(uint32_t writer) override {
    writerLock_ = fmt::format("waybill:writer:{}:{}", run_.key, writer);
    link_->lock(writerLock_, LockOwner::Session, link_->lockTimeout(),
                "this run's lost connection, which the server has not noticed yet,");
  }
  bool createStage(uint32_t stage) override { return stages_.create(stage); }
  uint64_t append(uint32_t stage, std::string_view rows) override { return stages_.append(stage, rows); }
  uint64_t countRows(uint32_t stage) override { return stages_.countRows(stage); }
  uint64_t readBack(uint32_t stage, const std::function<void(const Batch&)>& onBatch) override {
    return stages_.readBack(stage, onBatch);
  }
  Capacity capacity() override { return readCapacity(*link_, layout_.database, run_.key); }
  uint64_t countFaults(const Gate& gate, const StagedRows& staged) override {
    return countGateFaults(*link_, layout_, run_.key, gate, staged);
  }
  std::optional<uint64_t> beginPublication(const Replacement& replacement) override {
    return publication_.begin(replacement);
  }
  uint64_t insertStages(const StagedRows& staged) override { return publication_.insert(staged); }
  bool recordPublication(const Receipt& receipt) override { return publication_.record(receipt); }
  void commitPublication() override {
    publication_.commit();
    committed_ = true;
  }

 private:
  LinkPool& pool_;
  std::unique_ptr<Link> link_;
  const Layout& layout_;
  const RunRecord run_;
  Stages stages_;
  Publication publication_;
  std::string writerLock_;
  bool committed_ = false;
};

class Sink : public StagedSink {
 public:
  Sink(LinkPool& pool, SinkOptions options, const Cancellation& cancellation)
      : pool_(pool),
        name_(std::move(options.table)),
        lockTimeout_(options.lockTimeout),
        cancellation_(cancellation) {}
  ~Sink() override { pool_.put(std::move(idle_)); }
  Sink(const Sink&) = delete;
  Sink& operator=(const Sink&) = delete;

  TableName resolveName() override {
    if (database_.serverVersion.empty()) database_ = pool_.database(link());
    if (name_.schema.empty()) name_.schema = database_.defaultSchema;
    return name_;
  }

  std::string serverVersion() const override { return database_.serverVersion; }

  TargetTable inspect() override {
    resolveName();
    table_ = readTable(link(), name_, database_.dialect);
    TargetTable target{name_, table_.has_value()};
    for (size_t i = 0; table_ && i < table_->columns.size(); ++i)
      target.columnNames.push_back(table_->columns[i].name);
    return target;
  }

  std::unique_ptr<Journal> openJournal() override {
    return makeJournal(pool_, resolveName(), lockTimeout_, cancellation_);
  }

  TargetPlan prepare(std::span<const ColumnRequest> requests, const TableDesign& design, bool windowed,
                     Problems& problems) override {
    layout_ = planLayout(pool_, link(), name_, table_, requests, design, windowed, problems);
    return layout_.plan;
  }

  bool hasRows() override {
    return table_ && table_->missingPermissions.empty() && tableHasRows(link(), name_);
  }
  Capacity capacity() override { return readCapacity(link(), database_, ""); }

  std::unique_ptr<RowEncoder> makeEncoder() override {
    std::vector<SqlType> types;
    for (const Layout::Staged& column : layout_.staged) types.push_back(column.type());
    return makeRowEncoder(types, database_.dialect);
  }

  std::unique_ptr<SinkSession> connect(const RunRecord& run, const Cancellation& cancellation) override {
    std::unique_ptr<Link> link;
    {
      const std::lock_guard lock(mutex_);
      link = std::move(idle_);
    }
    if (link) {
      link->connection().setCancellation(cancellation);
    } else {
      link = pool_.take(lockTimeout_, cancellation);
    }
    return std::make_unique<Session>(pool_, std::move(link), layout_, run);
  }

  void release(std::unique_ptr<SinkSession> session) override {
    std::unique_ptr<Link> link = static_cast<Session&>(*session).takeLink();
    link->connection().setCancellation(cancellation_);
    const std::lock_guard lock(mutex_);
    if (!idle_ || link.get() == planningLink_) std::swap(idle_, link);
    pool_.put(std::move(link));
  }

 private:
  Link& link() {
    if (!idle_) idle_ = pool_.take(lockTimeout_, cancellation_);
    planningLink_ = idle_.get();
    return *idle_;
  }

  LinkPool& pool_;
  TableName name_;
  const std::chrono::milliseconds lockTimeout_;
  const Cancellation& cancellation_;
  DatabaseInfo database_;
  std::optional<CatalogTable> table_;
  Layout layout_;

  std::mutex mutex_;
  std::unique_ptr<Link> idle_;
  /// Kept in preference to others: its session has the catalog queries cached, which publication repeats.
  const Link* planningLink_ = nullptr;
};

}  // namespace

std::unique_ptr<StagedSink> makeSink(LinkPool& pool, SinkOptions options, const Cancellation& cancellation) {
  return std::make_unique<Sink>(pool, std::move(options), cancellation);
}

}  // namespace waybill::mssql
