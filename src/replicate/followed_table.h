#pragma once

#include <memory>

#include "replicate/stream_context.h"
#include "replicate/table_shape.h"

namespace waybill::replicate {

/// One source table and its target. What differs between a mirror and a log is in the two subclasses.
/// One thread at a time. After any exception, destroy it.
class FollowedTable {
 public:
  /// The context and `changes` must outlive it.
  static std::unique_ptr<FollowedTable> make(const StreamContext& context, ChangeSource& changes,
                                             const TableName& name, LoadJob load);
  virtual ~FollowedTable() = default;
  FollowedTable(const FollowedTable&) = delete;
  FollowedTable& operator=(const FollowedTable&) = delete;

  const TableName& name() const { return checkpoint_.table; }
  const Position& position() const { return checkpoint_.position; }
  ChangeSink& sink() { return *sink_; }
  /// Writes nothing.
  StreamStatus inspect();

  // After each of these three, the table either needs a snapshot or is ready for changes.

  /// Claims the target, and goes on from its checkpoint unless told to start afresh. `reached` is how far
  /// this process has followed the table, if at all: one that has been dropped is awaited from there.
  void open(bool afresh, const Position& reached);
  /// For a table that the log has just brought, this comes instead of `open`.
  void openAt(const TableEvent& event);
  void handle(const TableEvent& event);

  bool needsSnapshot() const { return snapshotCause_.has_value(); }
  /// False, and the table is taken for dropped, if it no longer exists.
  bool prepareSnapshot();
  void loadSnapshot(Snapshot& snapshot);

  Cursor cursor() const;
  void add(const Changes& changes);
  /// Throws unless the statement can be replayed on this table.
  void admitStatement(const Statement& statement, bool written);
  /// Moves on to the end of a batch, and gives the checkpoint if it is worth storing.
  std::optional<std::string> endBatch(const Position& position, const BatchEnd& end);
  /// Once the sink has committed that checkpoint.
  void noteCommit();
  /// Once a batch is in the target, with the source's count at its end. The table may need a snapshot
  /// afterwards.
  virtual void audit(uint64_t /*sourceRows*/) {}

 protected:
  FollowedTable(const StreamContext& context, ChangeSource& changes, const TableName& name, LoadJob load,
                const std::string& stream);

  /// Where to go on from, given the sink's checkpoint. Writes nothing.
  virtual std::optional<Checkpoint> startingPoint(std::optional<Checkpoint> stored) { return stored; }
  virtual TargetPlan planTarget(const TableShape& shape, Problems& problems) = 0;
  /// Readies `write` for `shape_`.
  virtual void openTarget() = 0;
  /// Follows a change after which the stored rows are still right. `shape_` is the new one. Gives false if
  /// that takes a snapshot.
  virtual bool alter(const TableShape* before, const std::vector<TableEvent::Origin>& origins) = 0;
  /// For Emptied, Replaced and Dropped.
  virtual void forgetRows(TableEvent::Kind why) = 0;
  /// Fills the new generation, and gives the position that it stands at.
  virtual Position fill(Snapshot& snapshot, const TableName& generation) = 0;
  virtual void write(const Changes& changes) = 0;
  /// The checkpoint is durable.
  virtual void afterCommit() {}
  virtual bool canReplay() const { return false; }

  std::unique_ptr<ChangeSink> makeSink(const std::string& stream) const;
  void requestSnapshot(const std::string& why) { snapshotCause_ = why; }
  TableName beginGeneration();
  void switchGeneration();
  /// Gives the rows loaded. `job` says how, and gets its target here.
  uint64_t runLoadInto(const TableName& generation, LoadJob job, TableSource& rows);
  /// Stores the checkpoint, with whatever has been added.
  void commitNow();

  const StreamContext& context_;
  ChangeSource& changes_;
  const LoadJob load_;
  const std::unique_ptr<ChangeSink> sink_;
  Checkpoint checkpoint_;
  TableShape shape_;
  /// The snapshot that is needed only adds values, so the stream can go on from where it is.
  bool onlyBackfill_ = false;

 private:
  struct Counts {
    uint64_t inserts = 0;
    uint64_t updates = 0;
    uint64_t deletes = 0;
    uint64_t statements = 0;

    bool any() const { return inserts + updates + deletes + statements > 0; }
  };

  std::optional<Checkpoint> checked(const std::optional<std::string>& stored) const;
  std::optional<TableShape> describe(const Position* at, Problems& problems);
  TableShape describeAt(const Position& position);
  void adopt(TableShape shape);
  void goOn();
  void drop();
  void report(StreamState state);

  std::optional<std::string> snapshotCause_;
  bool isGone_ = false;
  Counts pending_;
  std::string storedToken_;
  std::chrono::steady_clock::time_point storedAt_;
};

std::unique_ptr<FollowedTable> makeMirroredTable(const StreamContext& context, ChangeSource& changes,
                                                 const TableName& name, LoadJob load);
std::unique_ptr<FollowedTable> makeLoggedTable(const StreamContext& context, ChangeSource& changes,
                                               const TableName& name, LoadJob load);

}  // namespace waybill::replicate
