#include "mariadb/sink.h"

#include <fmt/core.h>

#include "mariadb/gate_queries.h"
#include "mariadb/journal.h"
#include "mariadb/publication.h"
#include "mariadb/row_encoder.h"
#include "mariadb/stages.h"

namespace waybill::mariadb {
namespace {

class Session : public SinkSession {
 public:
  Session(Pool& pool, std::chrono::milliseconds lockTimeout, const Layout& layout, RunRecord run,
          const Cancellation& cancellation)
      : link_(pool, lockTimeout, cancellation),
        layout_(layout),
        run_(std::move(run)),
        stages_(link_, layout, run_) {}

  void becomeWriter(uint32_t writer) override {
    link_.lock(fmt::format("waybill:writer:{}:{}", run_.key, writer), link_.lockTimeout(),
               "this run's lost connection, which the server has not noticed yet,");
  }
  bool createStage(uint32_t stage) override { return stages_.create(stage); }
  uint64_t append(uint32_t stage, std::string_view rows) override { return stages_.append(stage, rows); }
  uint64_t countRows(uint32_t stage) override { return stages_.countRows(stage); }
  uint64_t readBack(uint32_t stage, const std::function<void(const Batch&)>& onBatch) override {
    return stages_.readBack(stage, onBatch);
  }
  Capacity capacity() override { return {}; }
  uint64_t countFaults(const Gate& gate, const StagedRows& staged) override {
    return gate.type == GateType::CustomSql ? publication_->countFaults(gate)
                                            : countStagedFaults(link_, layout_, run_.key, gate, staged);
  }
  std::optional<uint64_t> beginPublication(const Replacement& replacement) override {
    publication_ = openPublication(link_, layout_, run_, replacement);
    return publication_->removeRows();
  }
  uint64_t insertStages(const StagedRows& staged) override { return publication_->insert(staged); }
  bool recordPublication(const Receipt& receipt) override { return publication_->record(receipt); }
  void commitPublication() override { publication_->commit(); }

 private:
  Link link_;
  const Layout& layout_;
  const RunRecord run_;
  Stages stages_;
  std::unique_ptr<Publication> publication_;
};

class Sink : public StagedSink {
 public:
  Sink(TargetServer& server, SinkOptions options, const Cancellation& cancellation)
      : server_(server),
        name_(std::move(options.table)),
        lockTimeout_(options.lockTimeout),
        cancellation_(cancellation) {}

  TableName resolveName() override {
    if (!version_.empty()) return name_;
    const Link link = connection();
    name_ = resolveTarget(*link, name_);
    version_ = link->facts().version;
    return name_;
  }

  std::string serverVersion() const override { return version_; }

  std::unique_ptr<Journal> openJournal() override {
    return makeJournal(server_, resolveName(), lockTimeout_, cancellation_);
  }

  TargetTable inspect() override {
    resolveName();
    table_ = findTable(*connection(), name_);
    TargetTable target{name_, table_.has_value()};
    for (size_t i = 0; table_ && i < table_->columns.size(); ++i) {
      if (!table_->columns[i].generated) target.columnNames.push_back(table_->columns[i].name);
    }
    return target;
  }

  TargetPlan prepare(std::span<const ColumnRequest> requests, const TableDesign& design, bool /*windowed*/,
                     Problems& problems) override {
    const Link link = connection();
    layout_ = planLayout(*link, server_.settings(*link), name_, table_, requests, design, problems);
    return layout_.plan;
  }

  bool hasRows() override {
    if (!table_ || table_->isView) return false;
    Link link = connection();
    return server_.settings(*link).grants.allow("SELECT", name_) && tableHasRows(link, name_);
  }

  /// The server does not show how much room its disks have.
  Capacity capacity() override { return {}; }

  std::unique_ptr<RowEncoder> makeEncoder() override { return makeRowEncoder(layout_.columns); }

  std::unique_ptr<SinkSession> connect(const RunRecord& run, const Cancellation& cancellation) override {
    return std::make_unique<Session>(server_.pool, lockTimeout_, layout_, run, cancellation);
  }

  /// Its link goes back to the pool by itself.
  void release(std::unique_ptr<SinkSession> /*session*/) override {}

 private:
  Link connection() { return {server_.pool, lockTimeout_, cancellation_}; }

  TargetServer& server_;
  TableName name_;
  const std::chrono::milliseconds lockTimeout_;
  const Cancellation& cancellation_;
  std::string version_;
  std::optional<CatalogTable> table_;
  Layout layout_;
};

}  // namespace

TableName resolveTarget(Connection& connection, TableName name) {
  if (name.schema.empty()) name.schema = connection.facts().database;
  if (name.schema.empty()) {
    throw Error(ErrorKind::Usage,
                fmt::format("target {0} has no database; write DATABASE.{0}, or end the URL in "
                            "/DATABASE",
                            name.name));
  }
  // All spellings of a table must find the same runs and take the same locks.
  if (connection.facts().foldsTableNames) {
    const TextRow folded =
        connection.queryRow("SELECT LOWER(?) AS db, LOWER(?) AS name", {name.schema, name.name});
    name = {folded.text("db"), folded.text("name")};
  }
  return name;
}

std::unique_ptr<StagedSink> makeSink(TargetServer& server, SinkOptions options,
                                     const Cancellation& cancellation) {
  return std::make_unique<Sink>(server, std::move(options), cancellation);
}

}  // namespace waybill::mariadb
