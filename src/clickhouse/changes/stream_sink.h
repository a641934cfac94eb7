#pragma once

#include "clickhouse/changes/checkpoint_table.h"
#include "clickhouse/changes/row_buffer.h"

namespace waybill::clickhouse {

/// What mirrors and logs share: a batch is announced in the checkpoint's entry, and then shown by one
/// statement, the INSERT of one block or the ATTACH of a stage. Whether that ran is read from the rows.
class StreamSink : public ChangeSink {
 public:
  std::optional<std::string> checkpoint() final;
  std::optional<std::string> claim() final;
  void commit(const std::string& checkpoint) final;
  void spill() final;
  uint64_t bufferedBytes() const final { return buffer_.bytes(); }
  uint64_t countRows() final;

 protected:
  StreamSink(ClientPool& pool, ChangeSinkOptions options, const Cancellation& cancellation);

  /// The table that holds the target's rows. Null if there is none, or if the target is not of our kind.
  virtual const SeenTable* rowsIn(const Sighting& sighting) const = 0;
  /// Whether `rows` has any of the rows that `proof` stands for.
  virtual bool hasLanded(Link& link, const TableName& rows, const std::string& proof) = 0;
  /// Adds what is missing of `stage`, whose ATTACH a crash of the server may have cut short.
  virtual void complete(Link& link, const TableName& rows, const TableName& stage,
                        const std::string& proof) = 0;
  /// Whether the buffer, inserted as it is, would appear in one step and be durable.
  virtual bool takesInserts() const = 0;
  virtual std::string proofOfBuffer() const = 0;
  /// The table for rows that wait.
  virtual TableName inlet(Link& link) { return stage(link); }
  /// Readies the stage for its ATTACH, and gives its proof. Empty if it has no rows.
  virtual std::string sealStage(Link& link) = 0;
  virtual void afterClaim(Link& /*link*/, const Sighting& /*sighting*/) {}
  virtual void afterCommit(Link& /*link*/) {}

  Link connect() const { return {pool_, cancellation_}; }
  /// Runs `step` with a connection, and explains a failure that comes from a lost claim.
  template <class Step>
  auto asClaimant(Step step) {
    Link link = connect();
    return claim_.explaining(link, [&] { return step(link); });
  }

  /// Adds what is wrong with the server, the user or the target's name. False if it is no use going on.
  bool admit(Link& link, Problems& problems);
  void checkViews(const SeenTable& target, Problems& problems) const;
  /// Makes the target's present rows the ones that batches go to.
  void bind(const Sighting& sighting);
  /// Creates an empty, durable table like the one that is bound.
  TableName createStage(Link& link);
  /// The one that batches share. It is created when first needed.
  const TableName& stage(Link& link);
  void dropStage(Link& link);

  /// Stores the entry for a step that leads to `next`.
  void announce(Link& link, const BoundCheckpoint& next, const std::string& proof = "",
                const std::string& stage = "");
  /// Stores that nothing is in doubt.
  void confirm(Link& link) { announce(link, current_); }
  /// Shows the rows of `stage` together with the checkpoint.
  void attach(Link& link, const TableName& stage, const std::string& proof, const std::string& checkpoint);

  const ChangeSinkOptions options_;
  const StreamTables tables_;
  Claim claim_;
  RowBuffer buffer_;
  std::optional<SeenTable> rows_;
  std::string targetUuid_;
  BoundCheckpoint current_;
  uint64_t lastVersion_ = 0;

 private:
  BoundCheckpoint resolve(Link& link, const CheckpointEntry& entry, const SeenTable* rows);
  void dropAbandonedLoads(Link& link);

  ClientPool& pool_;
  const Cancellation& cancellation_;
  uint64_t sequence_ = 0;
  uint64_t attached_ = 0;
  std::optional<TableName> stage_;
  bool hasSpilled_ = false;
  bool isAdmitted_ = false;
};

bool isDurable(const SeenTable& table);
Query attachStatement(const TableName& into, const TableName& from);

}  // namespace waybill::clickhouse
