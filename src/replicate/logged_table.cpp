#include <fmt/core.h>

#include "core/unicode.h"
#include "replicate/event_log.h"
#include "replicate/followed_table.h"

namespace waybill::replicate {
namespace {

std::vector<ColumnRequest> logRequests() {
  std::vector<ColumnRequest> requests;
  for (const SourceColumn& column : EventLog::table().columns)
    requests.push_back({column.name, column.type.value()});
  return requests;
}

class LoggedTable : public FollowedTable {
 public:
  LoggedTable(const StreamContext& context, ChangeSource& changes, LogIdentity identity, LoadJob load)
      : FollowedTable(context, changes, identity.source, std::move(load), identity.streamId()),
        identity_(std::move(identity)),
        offsets_(context.source.offsetStore(
            {context.job.offsetTable, identity_.pipeline, identity_.source, identity_.backend},
            context.cancellation)) {}

 private:
  /// Of the last event that the log has of this table, under either spelling of the stream's id.
  std::optional<std::string> lastLogged() {
    LogIdentity bare = identity_;
    bare.target.schema.clear();
    std::optional<std::string> last;
    const auto note = [&](const std::string& position) {
      if (!last || changes_.isAfter(position, *last)) last = position;
      return false;
    };
    sink_->eventsBeyond(note);
    if (bare.streamId() != identity_.streamId()) makeSink(bare.streamId())->eventsBeyond(note);
    return last;
  }

  /// The offset is saved after the checkpoint, so it is ahead only if another run has moved it. That run may
  /// have written to another log, or to one that is gone, and then this one has nothing to show for it.
  bool offsetLeads(const std::optional<Checkpoint>& stored) {
    const auto isNew = [&](const std::optional<std::string>& position) {
      return position && (!stored || changes_.isAfter(*position, stored->position.token));
    };
    return context_.job.adoptsOffsets && isNew(savedOffset_) &&
           (context_.job.singleTick || isNew(lastLogged()));
  }

  std::optional<Checkpoint> startingPoint(std::optional<Checkpoint> stored) override {
    savedOffset_ = offsets_ ? offsets_->load() : std::nullopt;
    if (!offsetLeads(stored) && (stored || !context_.job.singleTick)) return stored;
    Checkpoint start = checkpoint_;
    start.position = savedOffset_ ? Position{*savedOffset_} : changes_.earliest(name());
    start.mayOverlap = true;
    // Nothing was stored, so this is not to be reported as a start offset.
    if (!savedOffset_)
      context_.monitor.update(name(),
                              [&](TableProgress& progress) { progress.offset = start.position.token; });
    return start;
  }

  TargetPlan planTarget(const TableShape& shape, Problems& problems) override {
    if (shape.key.empty())
      problems.add(
          fmt::format("{} has no unique key for its events; name the columns that identify a row with --key",
                      name().describe()));
    return sink_->plan(logRequests(), {}, problems);
  }

  void makeFormatter() {
    LoggedColumns columns{.key = shape_.key};
    for (size_t i = 0; i < shape_.selected.size(); ++i) {
      columns.names.push_back(shape_.selected[i].request.name);
      columns.types.push_back(shape_.sourceOf(i).type.value());
    }
    events_ = EventLog::make(identity_, columns);
  }

  void openTarget() override {
    Problems problems;
    planTarget(shape_, problems);
    problems.throwIfAny();
    sink_->open(logRequests(), {});
    makeFormatter();
    if (checkpoint_.mayOverlap) {
      events_->skip(sink_->eventsBeyond([&](const std::string& position) {
        return changes_.isAfter(position, checkpoint_.position.token);
      }));
    } else {
      afterCommit();
    }
  }

  bool alter(const TableShape* /*before*/, const std::vector<TableEvent::Origin>& /*origins*/) override {
    commitNow();
    return true;
  }

  void forgetRows(TableEvent::Kind why) override {
    const bool hadRows = events_ != nullptr;
    if (!hadRows && why != TableEvent::Kind::Emptied) return;
    if (hadRows) {
      events_->formatTruncation(checkpoint_.position.token, [&](const Batch& rows) { sink_->add({rows}); });
    } else {
      openTarget();
    }
    checkpoint_.awaitsSnapshot = why != TableEvent::Kind::Emptied;
    commitNow();
    events_.reset();
  }

  /// Whether a reader of the log may take the table to have rows.
  bool hasRows() {
    const std::optional<std::string> stored = sink_->checkpoint();
    return stored ? !Checkpoint::fromJson(*stored).awaitsSnapshot
                  : context_.job.adoptsOffsets && savedOffset_ && lastLogged();
  }

  Position fill(Snapshot& snapshot, const TableName& generation) override {
    Problems problems;
    const std::optional<SourceTable> table = snapshot.admit(problems);
    problems.throwIfAny();
    LoggedSnapshot logged{.rows = snapshot, .replacesRows = !onlyBackfill_ && hasRows()};
    for (size_t i = 0; i < shape_.selected.size(); ++i) {
      const SourceColumn* column =
          findNamed(table.value().columns, shape_.sourceOf(i).name, &SourceColumn::name);
      if (column == nullptr || column->type != shape_.sourceOf(i).type)
        throw Error(ErrorKind::Transient,
                    fmt::format("the columns of {} changed before its snapshot", name().describe()));
      logged.columns.push_back(column - table->columns.data());
    }
    const auto position = [&] { return onlyBackfill_ ? checkpoint_.position : snapshot.position(); };
    logged.position = [&] { return position().token; };
    makeFormatter();
    LoadJob job = load_;
    job.columns.clear();
    job.rules = {};
    const uint64_t rows = runLoadInto(generation, job, *events_->eventsOf(std::move(logged)));
    context_.monitor.update(name(), [&](TableProgress& progress) { progress.snapshotRows += rows; });
    return position();
  }

  void write(const Changes& changes) override {
    skipped_ += events_->format(changes, changes_, [&](const Batch& rows) {
      sink_->add({rows});
      if (context_.job.onEvents) context_.job.onEvents(rows);
    });
  }

  void afterCommit() override {
    context_.monitor.update(name(),
                            [&](TableProgress& progress) { progress.skipped += std::exchange(skipped_, 0); });
    const std::string& token = checkpoint_.position.token;
    if (!offsets_ || savedOffset_ == token) return;
    if (!offsets_->save(savedOffset_, token)) {
      throw Error(ErrorKind::Failed,
                  fmt::format("another process moved the offset of {} in {}; let only one run a stream",
                              name().describe(), context_.job.offsetTable.describe()));
    }
    savedOffset_ = token;
  }

  const LogIdentity identity_;
  const std::unique_ptr<OffsetStore> offsets_;
  std::optional<std::string> savedOffset_;
  std::unique_ptr<EventLog> events_;
  uint64_t skipped_ = 0;
};

}  // namespace

std::unique_ptr<FollowedTable> makeLoggedTable(const StreamContext& context, ChangeSource& changes,
                                               const TableName& name, LoadJob load) {
  LogIdentity identity{context.job.name, context.job.backend, name, load.targetTable};
  if (context.job.bareStreamId) identity.target.schema.clear();
  return std::make_unique<LoggedTable>(context, changes, std::move(identity), std::move(load));
}

}  // namespace waybill::replicate
