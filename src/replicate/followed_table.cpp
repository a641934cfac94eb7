#include "replicate/followed_table.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/number_text.h"
#include "load/load.h"
#include "load/load_plan.h"

namespace waybill::replicate {
namespace {

using Event = Monitor::Event;

/// Under --follow, a table without changes stores its position only this often.
constexpr std::chrono::seconds kIdleCheckpointInterval{15};

std::string refusalOf(const ShapeChange& change, const TableName& table) {
  return fmt::format(
      "in {}, {}, so the target may hold values that the source has lost; nothing after that was applied. To "
      "copy the table as it is now, run again with --resnapshot",
      table.describe(), change.description);
}

}  // namespace

std::unique_ptr<FollowedTable> FollowedTable::make(const StreamContext& context, ChangeSource& changes,
                                                   const TableName& name, LoadJob load) {
  return (context.job.mode == StreamMode::Log ? makeLoggedTable : makeMirroredTable)(context, changes, name,
                                                                                     std::move(load));
}

FollowedTable::FollowedTable(const StreamContext& context, ChangeSource& changes, const TableName& name,
                             LoadJob load, const std::string& stream)
    : context_(context),
      changes_(changes),
      load_(std::move(load)),
      sink_(makeSink(stream)),
      checkpoint_{.database = context.job.source.database, .table = name, .backend = context.job.backend} {
  context_.monitor.update(name, [&](TableProgress& progress) {
    progress.target = load_.targetTable;
    progress.streamId = stream;
  });
}

std::unique_ptr<ChangeSink> FollowedTable::makeSink(const std::string& stream) const {
  const ReplicateJob& job = context_.job;
  auto sink = context_.target.changeSink({load_.targetTable, job.mode, stream, job.lockTimeout},
                                         context_.cancellation);
  if (!sink)
    throw Error(ErrorKind::Usage,
                fmt::format("waybill cannot keep a {} in {}",
                            job.mode == StreamMode::Log ? "change log" : "mirror", job.target.describe()));
  return sink;
}

std::optional<Checkpoint> FollowedTable::checked(const std::optional<std::string>& stored) const {
  if (!stored) return std::nullopt;
  Checkpoint found = Checkpoint::fromJson(*stored);
  // A MariaDB table's schema is its database, whichever the URL names.
  const bool sameDatabase = found.backend == Backend::Binlog || found.database == checkpoint_.database;
  if (sameDatabase && found.table.schema == name().schema && found.table.name == name().name &&
      found.backend == checkpoint_.backend)
    return found;
  throw Error(ErrorKind::Usage,
              fmt::format("target {} follows {} of database {}{}; choose another target, or replace its rows "
                          "with --resnapshot",
                          load_.targetTable.describe(), found.table.describe(), found.database,
                          found.backend == checkpoint_.backend ? "" : " through another backend"));
}

std::optional<TableShape> FollowedTable::describe(const Position* at, Problems& problems) {
  std::optional<SourceTable> table = changes_.describe(name(), at, problems);
  if (table)
    return shapeOf(context_.job, load_, std::move(*table),
                   at == nullptr && checkpoint_.position.token.empty(), problems);
  if (problems.empty() && at == nullptr && !checkpoint_.position.token.empty() && changes_.sharesLog())
    return std::nullopt;
  if (problems.empty())
    problems.add(fmt::format("{} has no table {}, or the login may not see it",
                             context_.job.source.describe(), name().describe()));
  return std::nullopt;
}

TableShape FollowedTable::describeAt(const Position& position) {
  Problems problems;
  std::optional<TableShape> shape = describe(&position, problems);
  problems.throwIfAny();
  return std::move(shape.value());
}

StreamStatus FollowedTable::inspect() {
  StreamStatus status{.source = name(), .target = load_.targetTable};
  collectFailure(status.problems, [&] {
    std::optional<Checkpoint> start =
        context_.job.resnapshot ? std::nullopt : startingPoint(checked(sink_->checkpoint()));
    if (start && start->awaitsSnapshot) start.reset();
    if (start) {
      status.offset = start->position.token;
      status.health = changes_.health(name(), start->position);
      if (!status.health.problem.empty())
        return status.problems.add(status.health.problem, ErrorKind::Failed);
    }
    const std::optional<TableShape> shape = describe(start ? &start->position : nullptr, status.problems);
    if (!shape) return;
    status.notes = shape->table.notes;
    if (start) {
      const ShapeChange change = start->columns.empty() ? ShapeChange{} : compareShapes(*start, *shape);
      if (change.kind == ShapeChange::Kind::Lossy)
        return status.problems.add(refusalOf(change, name()), ErrorKind::Failed);
      if (change.kind != ShapeChange::Kind::None)
        status.notes.push_back(fmt::format("The next run follows a change: {}.", change.description));
      return;
    }
    const TargetPlan plan = planTarget(*shape, status.problems);
    status.createStatement = plan.createStatement;
    status.notes.insert(status.notes.end(), plan.notes.begin(), plan.notes.end());
    for (size_t i = 0; context_.job.mode == StreamMode::Mirror && i < plan.columns.size(); ++i) {
      if (const auto& target = plan.columns[i])
        status.columns.push_back(
            {shape->sourceOf(i).name, shape->sourceOf(i).declaredType, target->name, target->declaredType});
    }
  });
  return status;
}

void FollowedTable::open(bool afresh, const Position& reached) {
  checkpoint_.position = reached;
  // A table that cannot be followed must not cost its target's owner the claim, nor leave anything behind.
  if (afresh || !startingPoint(checked(sink_->checkpoint()))) {
    Problems problems;
    if (const std::optional<TableShape> shape = describe(nullptr, problems)) planTarget(*shape, problems);
    problems.throwIfAny();
  }
  const std::optional<std::string> stored = sink_->claim();
  const std::optional<Checkpoint> start = startingPoint(afresh ? std::nullopt : checked(stored));
  if (afresh || !start) return requestSnapshot(afresh ? "as asked" : "it has no checkpoint");
  checkpoint_ = *start;
  storedToken_ = checkpoint_.position.token;
  context_.monitor.update(name(), [&](TableProgress& progress) {
    if (!progress.offset) progress.startOffset = progress.offset = storedToken_;
  });
  if (!checkpoint_.awaitsSnapshot) return goOn();
  if (!reached.token.empty()) checkpoint_.position = reached;
  requestSnapshot("the table was dropped or replaced");
}

void FollowedTable::openAt(const TableEvent& event) {
  // Before the claim, which would stop whichever stream the target belongs to.
  const std::optional<Checkpoint> stored = checked(sink_->checkpoint());
  // The table was gone when this process began, and its log has this event already.
  if (stored && stored->awaitsSnapshot && !changes_.isAfter(event.after.token, stored->position.token))
    return open(false, stored->position);
  checked(sink_->claim());
  TableEvent first = event;
  // What the target holds of an earlier table of this name must be replaced.
  if (stored && !stored->awaitsSnapshot) first.kind = TableEvent::Kind::Replaced;
  handle(first);
}

void FollowedTable::goOn() {
  TableShape shape = describeAt(checkpoint_.position);
  const ShapeChange change = checkpoint_.columns.empty() ? ShapeChange{} : compareShapes(checkpoint_, shape);
  if (change.kind == ShapeChange::Kind::Lossy) throw Error(ErrorKind::Failed, refusalOf(change, name()));
  if (change.kind != ShapeChange::Kind::None)
    context_.monitor.tell(name(), Event::SchemaChange, change.description);
  adopt(std::move(shape));
  if (change.kind == ShapeChange::Kind::Extended ||
      (change.kind == ShapeChange::Kind::Widened && !alter(nullptr, {}))) {
    onlyBackfill_ = true;
    return requestSnapshot(change.description);
  }
  openTarget();
  report(StreamState::Streaming);
}

void FollowedTable::adopt(TableShape shape) {
  shape_ = std::move(shape);
  checkpoint_.columns = shape_.stored();
  checkpoint_.key = shape_.keyNames();
  checkpoint_.awaitsSnapshot = isGone_ = false;
}

void FollowedTable::handle(const TableEvent& event) {
  checkpoint_.position = event.after;
  if (event.kind == TableEvent::Kind::Redefined) return goOn();
  context_.monitor.tell(name(), Event::SchemaChange, event.cause);
  if (event.kind == TableEvent::Kind::Dropped) return drop();
  if (event.kind == TableEvent::Kind::Replaced) {
    forgetRows(event.kind);
    return requestSnapshot(event.cause);
  }
  const TableShape before = std::move(shape_);
  adopt(describeAt(event.after));
  if (event.kind == TableEvent::Kind::Emptied) {
    forgetRows(event.kind);
  } else if (!alter(&before, event.origins)) {
    return requestSnapshot(event.cause);
  }
  openTarget();
  report(StreamState::Streaming);
}

void FollowedTable::drop() {
  forgetRows(TableEvent::Kind::Dropped);
  shape_ = {};
  isGone_ = true;
  snapshotCause_.reset();
  report(StreamState::Dropped);
}

bool FollowedTable::prepareSnapshot() {
  Problems problems;
  std::optional<TableShape> shape = describe(nullptr, problems);
  problems.throwIfAny();
  if (!shape) {
    drop();
    return false;
  }
  // The rows of now do not fit a position from before an ALTER that is still to be read.
  if (changes_.sharesLog() && shape->stored() != checkpoint_.columns) onlyBackfill_ = false;
  adopt(std::move(*shape));
  report(StreamState::Snapshotting);
  context_.monitor.tell(name(), Event::Snapshot, "taking a snapshot: " + snapshotCause_.value());
  return true;
}

void FollowedTable::loadSnapshot(Snapshot& snapshot) {
  checkpoint_.position = fill(snapshot, beginGeneration());
  checkpoint_.followsSnapshot = true;
  TableShape shape = describeAt(checkpoint_.position);
  if (shape.stored() != checkpoint_.columns)
    throw Error(ErrorKind::Transient,
                fmt::format("the columns of {} changed during its snapshot", name().describe()));
  adopt(std::move(shape));
  switchGeneration();
  snapshotCause_.reset();
  onlyBackfill_ = false;
  openTarget();
  context_.monitor.update(name(), [](TableProgress& progress) { ++progress.snapshots; });
  report(StreamState::Streaming);
}

TableName FollowedTable::beginGeneration() {
  Problems problems;
  planTarget(shape_, problems);
  problems.throwIfAny();
  return sink_->beginGeneration();
}

void FollowedTable::switchGeneration() {
  sink_->switchGeneration(checkpoint_.toJson());
  noteCommit();
}

void FollowedTable::commitNow() {
  sink_->commit(checkpoint_.toJson());
  noteCommit();
}

uint64_t FollowedTable::runLoadInto(const TableName& generation, LoadJob job, TableSource& rows) {
  job.targetTable = generation;
  job.design = {};
  job.exclusiveWriter = true;
  job.limits.memoryLimit = context_.memory;
  job.limits.parallelism = context_.workers;
  LoadObserver observer;
  observer.note = [&](const std::string& message) { context_.monitor.tell(name(), Event::Warning, message); };
  observer.saveEvidence = [](const LoadReport&) {};
  const LoadReport report =
      runLoad(job, rows, *context_.target.sink(job.sinkOptions(), context_.cancellation), observer,
              context_.cancellation);
  for (const std::string& warning : report.warnings) observer.note(warning);
  if (report.failure) throw Error(report.failure->kind, report.failure->message);
  return report.receipt.value().rows;
}

Cursor FollowedTable::cursor() const {
  return {name(), checkpoint_.position, shape_.sourceIndexes(), checkpoint_.followsSnapshot};
}

void FollowedTable::add(const Changes& changes) {
  try {
    write(changes);
  } catch (const BadValue& bad) {
    const SourceColumn& column = shape_.sourceOf(bad.column);
    throw Error(ErrorKind::Value,
                fmt::format("column {} of {} ({}): the value {} {}", column.name, name().describe(),
                            column.declaredType,
                            describeValue(column.type.value(), changes.rows.columns[bad.column], bad.row),
                            bad.reason));
  }
  pending_.inserts += std::ranges::count(changes.operations, Operation::Insert);
  pending_.updates += std::ranges::count(changes.operations, Operation::AfterUpdate);
  pending_.deletes += std::ranges::count(changes.operations, Operation::Delete);
}

void FollowedTable::admitStatement(const Statement& statement, bool written) {
  if (isGone_ || !canReplay()) {
    throw Error(
        ErrorKind::Failed,
        fmt::format("the log has a statement instead of its rows at {}, and target {} cannot repeat exactly "
                    "what it did. Set binlog_format = ROW on the source, then run again with --resnapshot",
                    statement.position, load_.targetTable.describe()));
  }
  pending_.statements += written ? 1 : 0;
}

std::optional<std::string> FollowedTable::endBatch(const Position& position, const BatchEnd& end) {
  const bool wasSettling = checkpoint_.followsSnapshot || (checkpoint_.mayOverlap && end.caughtUp);
  checkpoint_.position = position;
  checkpoint_.followsSnapshot = false;
  checkpoint_.mayOverlap = checkpoint_.mayOverlap && !end.caughtUp;
  if (isGone_) return std::nullopt;
  const auto now = std::chrono::steady_clock::now();
  context_.monitor.update(name(), [&](TableProgress& progress) {
    progress.state = end.caughtUp ? StreamState::CaughtUp : StreamState::Streaming;
    progress.lag = end.lag;
    progress.lagSeenAt = now;
  });
  const bool isDue = (end.caughtUp && !context_.job.follow) || context_.job.singleTick ||
                     now - storedAt_ > kIdleCheckpointInterval;
  if (pending_.any() || wasSettling || (isDue && position.token != storedToken_)) return checkpoint_.toJson();
  return std::nullopt;
}

void FollowedTable::noteCommit() {
  storedToken_ = checkpoint_.position.token;
  storedAt_ = std::chrono::steady_clock::now();
  const Counts counts = std::exchange(pending_, {});
  context_.monitor.update(name(), [&](TableProgress& progress) {
    progress.offset = storedToken_;
    progress.inserts += counts.inserts;
    progress.updates += counts.updates;
    progress.deletes += counts.deletes;
    progress.statements += counts.statements;
    progress.batches += counts.any() ? 1 : 0;
  });
  afterCommit();
  if (!counts.any()) return;
  context_.monitor.tell(
      name(), Event::Batch,
      fmt::format(
          "{} inserted, {} updated, {} deleted{}, up to {}", formatCount(counts.inserts),
          formatCount(counts.updates), formatCount(counts.deletes),
          counts.statements == 0 ? "" : fmt::format(", {} statements", formatCount(counts.statements)),
          storedToken_));
}

void FollowedTable::report(StreamState state) {
  context_.monitor.update(name(), [&](TableProgress& progress) {
    progress.state = state;
    progress.key = checkpoint_.key;
  });
}

}  // namespace waybill::replicate
