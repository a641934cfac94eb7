#include "mssql/sink.h"

#include <fmt/core.h>

#include "mssql/capacity.h"
#include "mssql/gate_queries.h"
#include "mssql/journal.h"
#include "mssql/publication.h"
#include "mssql/row_encoder.h"
#include "mssql/stages.h"

namespace waybill::mssql {
namespace {

/// Takes its connection only when it first needs one: the main one, or as a worker one of the pool's.
class Session : public SinkSession {
 public:
  struct Setting {
    LinkPool& pool;
    MainLink& main;
    const Layout& layout;
    std::chrono::milliseconds lockTimeout;
  };

  Session(const Setting& setting, bool isWorker, RunRecord run, const Cancellation& cancellation)
      : setting_(setting), isWorker_(isWorker), run_(std::move(run)), cancellation_(cancellation) {}

  /// Any other connection is closed, which undoes its transaction. The pool is told of one that was lost.
  ~Session() override {
    if (link_ && (committed_ || !link_->connection().isOpen())) giveBack();
  }
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;

  void giveBack() {
    if (!link_) return;
    link_->unlockLater(writerLock_);
    isWorker_ ? setting_.pool.put(std::move(link_)) : setting_.main.put(std::move(link_));
  }

  void becomeWriter(uint32_t writer) override {
    writerLock_ = fmt::format("waybill:writer:{}:{}", run_.key, writer);
    link().lock(writerLock_, LockOwner::Session, setting_.lockTimeout,
                "this run's lost connection, which the server has not noticed yet,");
  }
  bool createStage(uint32_t stage) override {
    Stages& own = stages();
    if (!isWorker_) return own.create(link(), stage);
    bool owned = false;
    setting_.main.use(cancellation_, [&](Link& main) { owned = own.create(main, stage); });
    return owned;
  }
  uint64_t append(uint32_t stage, std::string_view rows) override { return stages().append(stage, rows); }
  uint64_t countRows(uint32_t stage) override { return stages().countRows(stage); }
  uint64_t readBack(uint32_t stage, const std::function<void(const Batch&)>& onBatch) override {
    return stages().readBack(stage, onBatch);
  }
  Capacity capacity() override {
    Capacity found;
    const auto read = [&](Link& link) { found = readCapacity(link, setting_.layout.database, run_.key); };
    // The journal needs the main connection once more between this and the publication.
    link_ ? read(*link_) : setting_.main.use(cancellation_, read);
    return found;
  }
  uint64_t countFaults(const Gate& gate, const StagedRows& staged) override {
    return countGateFaults(link(), setting_.layout, run_.key, gate, staged);
  }
  std::optional<uint64_t> beginPublication(const Replacement& replacement) override {
    return publication_.emplace(link(), setting_.layout, run_).begin(replacement);
  }
  uint64_t insertStages(const StagedRows& staged) override { return publication_.value().insert(staged); }
  bool recordPublication(const Receipt& receipt) override { return publication_.value().record(receipt); }
  void commitPublication() override {
    publication_.value().commit();
    committed_ = true;
  }

 private:
  Link& link() {
    if (!link_)
      link_ = isWorker_ ? setting_.pool.take(setting_.lockTimeout, cancellation_)
                        : setting_.main.take(cancellation_);
    return *link_;
  }

  Stages& stages() { return stages_ ? *stages_ : stages_.emplace(link(), setting_.layout, run_); }

  const Setting setting_;
  const bool isWorker_;
  const RunRecord run_;
  const Cancellation& cancellation_;
  std::unique_ptr<Link> link_;
  std::optional<Stages> stages_;
  std::optional<Publication> publication_;
  std::string writerLock_;
  bool committed_ = false;
};

class Sink : public StagedSink {
 public:
  Sink(LinkPool& pool, SinkOptions options, const Cancellation& cancellation)
      : pool_(pool),
        main_(std::make_shared<MainLink>(pool, options.lockTimeout)),
        name_(std::move(options.table)),
        lockTimeout_(options.lockTimeout),
        cancellation_(cancellation) {}

  TableName resolveName() override {
    if (database_.serverVersion.empty()) {
      use([&](Link& link) {
        // Not before this login, or a wrong password would count twice towards a lockout.
        pool_.openAhead(expectedLinks_, lockTimeout_);
        database_ = pool_.database(link);
      });
    }
    if (name_.schema.empty()) name_.schema = database_.defaultSchema;
    return name_;
  }

  std::string serverVersion() const override { return database_.serverVersion; }

  TargetTable inspect() override {
    resolveName();
    use([&](Link& link) {
      table_ = readTable(link, name_, database_.dialect);
      // For `prepare`, which has to wait for the source's columns.
      grantsToAskFor(pool_, link, name_, table_.has_value());
    });
    TargetTable target{name_, table_.has_value()};
    for (size_t i = 0; table_ && i < table_->columns.size(); ++i)
      target.columnNames.push_back(table_->columns[i].name);
    return target;
  }

  std::unique_ptr<Journal> openJournal() override {
    return makeJournal(pool_, resolveName(), lockTimeout_, cancellation_, main_);
  }

  TargetPlan prepare(std::span<const ColumnRequest> requests, const TableDesign& design, bool windowed,
                     Problems& problems) override {
    use([&](Link& link) {
      layout_ = planLayout(pool_, link, name_, table_, requests, design, windowed, problems);
    });
    return layout_.plan;
  }

  bool hasRows() override {
    bool found = false;
    if (table_ && table_->missingPermissions.empty())
      use([&](Link& link) { found = tableHasRows(link, name_); });
    return found;
  }

  Capacity capacity() override {
    Capacity found;
    use([&](Link& link) { found = readCapacity(link, database_, ""); });
    return found;
  }

  std::unique_ptr<RowEncoder> makeEncoder() override {
    std::vector<SqlType> types;
    types.reserve(layout_.staged.size());
    for (const Layout::Staged& column : layout_.staged) types.push_back(column.type());
    return makeRowEncoder(types, database_.dialect);
  }

  std::unique_ptr<SinkSession> connect(const RunRecord& run, const Cancellation& cancellation) override {
    return std::make_unique<Session>(setting(), false, run, cancellation);
  }

  std::unique_ptr<SinkSession> connectWorker(const RunRecord& run,
                                             const Cancellation& cancellation) override {
    return std::make_unique<Session>(setting(), true, run, cancellation);
  }

  void expectRun(uint32_t workers) override {
    // The journal needs one too.
    expectedLinks_ = workers + 1;
    if (!database_.serverVersion.empty()) pool_.openAhead(expectedLinks_, lockTimeout_);
  }

  void release(std::unique_ptr<SinkSession> session) override { static_cast<Session&>(*session).giveBack(); }

 private:
  void use(const std::function<void(Link&)>& work) { main_->use(cancellation_, work); }
  Session::Setting setting() { return {pool_, *main_, layout_, lockTimeout_}; }

  LinkPool& pool_;
  const std::shared_ptr<MainLink> main_;
  TableName name_;
  const std::chrono::milliseconds lockTimeout_;
  const Cancellation& cancellation_;
  DatabaseInfo database_;
  uint32_t expectedLinks_ = 0;
  std::optional<CatalogTable> table_;
  Layout layout_;
};

}  // namespace

std::unique_ptr<StagedSink> makeSink(LinkPool& pool, SinkOptions options, const Cancellation& cancellation) {
  return std::make_unique<Sink>(pool, std::move(options), cancellation);
}

}  // namespace waybill::mssql
