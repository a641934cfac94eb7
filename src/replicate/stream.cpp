#include "replicate/stream.h"

#include <algorithm>
#include <atomic>
#include <set>

#include "core/thread_group.h"

namespace waybill::replicate {
namespace {

/// What a reader of a shared log, which pushes its changes, may wait for the first.
constexpr std::chrono::milliseconds kPushWait{50};

}  // namespace

bool isPassing(const Error& error) {
  return error.kind() == ErrorKind::Transient || error.kind() == ErrorKind::LockTimeout;
}

void reportFailure(Monitor& monitor, const TableName& table, const Error& error) {
  monitor.update(table, [&](TableProgress& progress) {
    progress.state = StreamState::Failed;
    progress.failure = error;
    ++progress.errors;
  });
  monitor.tell(table, Monitor::Event::Failure, error.what());
}

Stream::Stream(const StreamContext& context, const std::vector<Cursor>& tables)
    : context_(context), changes_(context.openSource(tables.at(0).table, [this](const TableName& table) {
        return !context_.monitor.hasFailed(table) && context_.job.loadOf(table).has_value();
      })) {
  for (const Cursor& cursor : tables) {
    const TableName& name = cursor.table;
    uint64_t snapshots = 0;
    context_.monitor.update(name, [&](const TableProgress& progress) { snapshots = progress.snapshots; });
    attempt(name, [&] { add(name).open(context_.job.resnapshot && snapshots == 0, cursor.position); });
  }
  takeSnapshots();
  if (context_.job.follow && changes_->sharesLog()) addLatecomers();
}

void Stream::addLatecomers() {
  std::set<std::string> schemas;
  for (const TableName& name : names()) schemas.insert(name.schema);
  for (const std::string& schema : schemas) {
    for (const TableName& name : context_.source.listTables(schema, context_.cancellation)) {
      if (find(name) != nullptr || context_.monitor.hasFailed(name) || !context_.job.loadOf(name)) continue;
      attempt(name, [&] { add(name).open(false, {}); });
    }
  }
  takeSnapshots();
}

std::vector<TableName> Stream::names() const {
  std::vector<TableName> names;
  names.reserve(tables_.size());
  for (const auto& table : tables_) names.push_back(table->name());
  return names;
}

std::vector<Cursor> Stream::legacy() const {
  std::vector<Cursor> cursors;
  cursors.reserve(tables_.size());
  for (const auto& table : tables_) cursors.push_back({table->name(), table->position()});
  // The other tables may be past these events, so the log would not bring them again.
  for (const TableEvent& event : events_) {
    if (find(event.table) == nullptr) cursors.push_back({event.table, event.after});
  }
  return cursors;
}

FollowedTable* Stream::find(const TableName& name) const {
  const auto found = std::ranges::find(tables_, name, &FollowedTable::name);
  return found == tables_.end() ? nullptr : found->get();
}

FollowedTable& Stream::add(const TableName& name) {
  return *tables_.emplace_back(
      FollowedTable::make(context_, *changes_, name, context_.job.loadOf(name).value()));
}

void Stream::attempt(const TableName& name, const std::function<void()>& work) {
  try {
    work();
  } catch (const Error& error) {
    if (isPassing(error) || error.kind() == ErrorKind::Interrupted) throw;
    reportFailure(context_.monitor, name, error);
    std::erase_if(tables_, [&](const auto& table) { return table->name() == name; });
  }
}

void Stream::takeSnapshots() {
  std::vector<TableName> wanted;
  for (const TableName& name : names()) {
    attempt(name, [&] {
      if (FollowedTable& table = *find(name); table.needsSnapshot() && table.prepareSnapshot())
        wanted.push_back(name);
    });
  }
  if (wanted.empty()) return;
  std::vector<std::unique_ptr<Snapshot>> snapshots = changes_->snapshots(wanted);
  for (size_t i = 0; i < wanted.size(); ++i) {
    attempt(wanted[i], [&] { find(wanted[i])->loadSnapshot(*snapshots.at(i)); });
    snapshots[i].reset();
  }
}

bool Stream::step() {
  std::vector<Cursor> cursors;
  sinks_.clear();
  for (const auto& table : tables_) {
    cursors.push_back(table->cursor());
    sinks_.push_back(&table->sink());
  }
  BatchLimits limits{context_.job.batchRows, context_.bufferBytes()};
  if (context_.job.follow) limits.wait = changes_->sharesLog() ? kPushWait : std::chrono::milliseconds(0);
  const BatchEnd end = changes_->read(cursors, limits, *this);
  events_ = end.events;
  commit(end);
  if (end.tableRows) tables_.at(0)->audit(*end.tableRows);
  for (const TableEvent& event : events_) handle(event);
  events_.clear();
  takeSnapshots();
  return end.caughtUp && end.events.empty();
}

void Stream::onChanges(size_t cursor, const Changes& changes) {
  buffered_ -= std::min(buffered_, sinks_[cursor]->bufferedBytes());
  tables_[cursor]->add(changes);
  buffered_ += sinks_[cursor]->bufferedBytes();
  if (buffered_ <= context_.bufferBytes()) return;
  (*std::ranges::max_element(sinks_, {}, &ChangeSink::bufferedBytes))->spill();
  buffered_ = 0;
  for (const ChangeSink* sink : sinks_) buffered_ += sink->bufferedBytes();
}

void Stream::onStatement(const Statement& statement) {
  for (const size_t cursor : statement.written) tables_.at(cursor)->admitStatement(statement, true);
  for (const size_t cursor : statement.read) tables_.at(cursor)->admitStatement(statement, false);
  if (!replayer_) replayer_ = context_.target.replayer(context_.cancellation);
  replayer_->replay(statement, sinks_);
}

void Stream::commit(const BatchEnd& end) {
  std::vector<std::optional<std::string>> checkpoints;
  std::vector<size_t> due;
  for (size_t i = 0; i < tables_.size(); ++i) {
    checkpoints.push_back(tables_[i]->endBatch(end.positions.at(i), end));
    if (checkpoints.back()) due.push_back(i);
  }
  buffered_ = 0;
  if (const std::unique_ptr<Replayer> replayer = std::move(replayer_)) {
    replayer->commit(sinks_, checkpoints);
    for (const size_t i : due) tables_[i]->noteCommit();
    return;
  }
  std::atomic<size_t> next{0};
  const auto commitDue = [&] {
    for (size_t taken = next++; taken < due.size(); taken = next++) {
      sinks_[due[taken]]->commit(checkpoints[due[taken]].value());
      tables_[due[taken]]->noteCommit();
    }
  };
  ThreadGroup workers(context_.cancellation);
  for (size_t started = 1; started < std::min<size_t>(due.size(), context_.workers); ++started)
    workers.start(commitDue);
  workers.runHere(commitDue);
  workers.wait();
  workers.throwIfFailed();
}

void Stream::handle(const TableEvent& event) {
  if (context_.monitor.hasFailed(event.table)) return;
  attempt(event.table, [&] {
    FollowedTable* table = find(event.table);
    table == nullptr ? add(event.table).openAt(event) : table->handle(event);
  });
}

}  // namespace waybill::replicate
