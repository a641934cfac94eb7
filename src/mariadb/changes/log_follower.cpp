#include "mariadb/changes/log_follower.h"

#include <fmt/core.h>

#include <algorithm>

#include "mariadb/changes/admission.h"
#include "mariadb/changes/look_ahead.h"
#include "mariadb/changes/position.h"

namespace waybill::mariadb {
namespace {

using binlog::Event;
using binlog::EventType;
using binlog::LogPoint;
using binlog::Place;
using binlog::Transaction;

constexpr Place kNever{UINT32_MAX, UINT64_MAX};
constexpr std::chrono::seconds kSettingsCheckInterval{10};
/// A dump that only sends heartbeats for this long, although the log goes on, reads a file that is gone.
constexpr std::chrono::seconds kStallTime{2};

/// The memory is shared evenly by the open transaction, prepared ones, rows to decode, and room to grow.
uint64_t shareOf(const BatchLimits& limits) {
  return limits.maxBlockBytes / 4;
}

bool isRows(EventType type) {
  return (type >= EventType::WriteRows && type <= EventType::DeleteRows) ||
         type >= EventType::CompressedWriteRows;
}

}  // namespace

LogFollower::LogFollower(const ServerLog& log, Interpreter& interpreter, bool spells)
    : log_(log), interpreter_(interpreter), spells_(spells) {}

BatchEnd LogFollower::read(std::span<const Cursor> cursors, const BatchLimits& limits,
                           ChangeListener& listener) {
  if (!settingsCheckedAt_ || Clock::now() - *settingsCheckedAt_ > kSettingsCheckInterval) {
    Problems problems;
    checkReplicaLogs(*log_.session(), problems);
    problems.throwIfAny();
    settingsCheckedAt_ = Clock::now();
  }
  const ServerLog::End end = log_.end();
  if (!limits.wait && !catchUpGoal_) catchUpGoal_ = end.place;
  adopt(cursors, limits);
  seek(end);
  router_->setListener(listener);

  OpenBatch batch{listener, shareOf(limits)};
  const bool caughtUp = readUntil(limits.wait ? end.place : *catchUpGoal_, limits, batch);
  BatchEnd result = finish(batch);
  result.caughtUp = caughtUp;
  if (caughtUp) {
    result.lag = std::chrono::milliseconds(0);
  } else if (batch.timestamp != 0) {
    result.lag = log_.ageOf(batch.timestamp);
  }
  return result;
}

/// Keeps the decoders if the cursors are those that the last batch ended with.
void LogFollower::adopt(std::span<const Cursor> cursors, const BatchLimits& limits) {
  const auto isSame = [](const Cursor& cursor, const ReadTable& table) {
    return cursor.position == table.cursor.position && cursor.columns == table.cursor.columns &&
           cursor.table.schema == table.cursor.table.schema && cursor.table.name == table.cursor.table.name;
  };
  if (router_ && std::ranges::equal(cursors, tables_, isSame)) return;
  const int serverVersion = log_.session()->facts().versionNumber;
  tables_.clear();
  for (const Cursor& cursor : cursors) {
    ReadTable& table = tables_.emplace_back(ReadTable{cursor, pointOf(cursor.position)});
    if (!cursor.columns.empty())
      table.definition = binlog::Definition::parse(definitionTextOf(cursor.position), serverVersion);
  }
  router_.emplace(log_, tables_, shareOf(limits), spells_);
  statements_.emplace(interpreter_, log_, tables_, *router_);
}

/// Puts the reader at the first cursor.
void LogFollower::seek(const ServerLog::End& end) {
  const LogPoint* first = nullptr;
  for (ReadTable& table : tables_) {
    if (table.start.place > end.place) log_.refuseHistory(table.start);
    if (first == nullptr || table.start.place < first->place) first = &table.start;
    table.reached = table.halted = false;
  }
  if (!reader_ || (first != nullptr && first->place != reader_->point().place)) {
    reader_.reset();
    reader_ = log_.readFrom(first != nullptr ? *first : log_.pointAt(end.file, end.place.offset));
    prepared_ = {};
    interpreter_.restart(lookAheadOf(log_, reader_));
  }
  reachCursors();
}

void LogFollower::reachCursors() {
  const LogPoint& point = reader_->point();
  nextCursor_ = kNever;
  for (ReadTable& table : tables_) {
    if (table.reached) continue;
    table.reached = table.start.place <= point.place;
    if (table.reached) {
      log_.checkSameHistory(table.start, point);
    } else {
      nextCursor_ = std::min(nextCursor_, table.start.place);
    }
  }
}

/// False if the batch had to end before it caught up.
bool LogFollower::readUntil(Place goal, const BatchLimits& limits, OpenBatch& batch) {
  const Clock::time_point deadline = Clock::now() + limits.wait.value_or(std::chrono::milliseconds(0));
  Clock::time_point stallsAt = Clock::time_point::max();
  bool hasWaited = false;
  while (true) {
    const bool atGoal = reader_->point().place >= goal;
    if (atGoal && batch.changes > 0 && std::exchange(hasWaited, false)) {
      goal = log_.end().place;
      continue;
    }
    if (atGoal && (batch.changes > 0 || Clock::now() >= deadline)) return true;
    if (batch.changes > 0 && batch.changes >= limits.rows) return false;
    hasWaited = atGoal;

    const Step taken = step(batch);
    if (batch.stopsAt || !batch.changedTables.empty()) return false;
    if (reader_->point().place >= nextCursor_) reachCursors();
    const bool isStuck = taken == Step::Idle && !atGoal;
    if (isStuck && Clock::now() < stallsAt) {
      stallsAt = std::min(stallsAt, Clock::now() + kStallTime);
      continue;
    }
    if (isStuck) reader_ = log_.readFrom(LogPoint(reader_->point()));
    stallsAt = Clock::time_point::max();
  }
}

LogFollower::Step LogFollower::step(OpenBatch& batch) {
  Step taken = Step::Idle;
  try {
    taken = reader_->next(batch.maxHeldBytes);
  } catch (const Error& error) {
    // Nothing of a transaction is given before its end has been read, so it can simply be read again.
    if (error.kind() != ErrorKind::Transient || std::exchange(batch.hasReconnected, true)) throw;
    reader_ = log_.readFrom(LogPoint(reader_->point()));
  }
  if (taken == Step::Incident) {
    binlog::refuseLog(fmt::format("an incident after GTID {}: the server changed rows that it could not log",
                                  reader_->point().gtids.text()));
  }
  if (taken == Step::Transaction) take(reader_->transaction(), batch);
  return taken;
}

void LogFollower::take(const Transaction& transaction, OpenBatch& batch) {
  switch (transaction.kind) {
    case Transaction::Kind::Whole: give(transaction, transaction, batch); break;
    case Transaction::Kind::Prepared: prepared_.add(transaction, batch.maxHeldBytes); break;
    case Transaction::Kind::Committed: give(prepared_.take(transaction, log_), transaction, batch); break;
    case Transaction::Kind::RolledBack: prepared_.forget(transaction.xid); break;
  }
  batch.timestamp = transaction.timestamp;
}

bool LogFollower::hasRowsToGive(const Transaction& transaction) const {
  if (transaction.isHeld()) return transaction.hasRows;
  return std::ranges::any_of(transaction.tables(), [&](const std::string& name) {
    const std::optional<size_t> cursor = router_->find(binlog::decodeName(name));
    return cursor && tables_[*cursor].takesRows();
  });
}

void LogFollower::give(const Transaction& content, const Transaction& commit, OpenBatch& batch) {
  bool replays = false;
  if (content.hasStatements) {
    TransactionPlan plan = statements_->plan(content, replacedTogether_);
    if (!plan.stop.empty()) {
      // What came before it is still worth having.
      if (batch.changes == 0) throw Error(ErrorKind::Failed, plan.stop);
      batch.stopsAt = reader_->pointBefore();
      return;
    }
    for (const Verdict::Change& change : plan.changes) {
      if (const std::optional<size_t> cursor = router_->find(change.event.table))
        tables_[*cursor].halted = true;
    }
    batch.changedTables = std::move(plan.changes);
    replays = plan.replays;
  }
  if (!replays && !hasRowsToGive(content)) return;
  router_->beginTransaction(commit.start, commit.gtid);
  const auto visit = [&](const Event& event, bool undone) {
    if (event.type() == EventType::TableMap) {
      router_->map(event);
    } else if (isRows(event.type())) {
      if (!undone) batch.changes += router_->add(event);
    } else if (const auto statement =
                   replays ? statements_->statementAt(event, undone, content.gtid) : std::nullopt) {
      router_->flush();
      batch.listener.onStatement(*statement);
      ++batch.changes;
    }
  };
  content.forEach(log_.dumps(), std::cref(visit));
}

BatchEnd LogFollower::finish(OpenBatch& batch) {
  router_->flush();
  BatchEnd end;
  for (ReadTable& table : tables_) {
    if (table.reached) {
      table.start = table.halted ? reader_->pointBefore() : batch.stopsAt.value_or(reader_->point());
      table.cursor.position = positionOf(table.start, definitionTextOf(table.cursor.position));
    }
    end.positions.push_back(table.cursor.position);
  }
  for (Verdict::Change& change : batch.changedTables) {
    change.event.after = positionOf(reader_->point(), change.definition ? change.definition->text() : "");
    end.events.push_back(std::move(change.event));
  }
  return end;
}

}  // namespace waybill::mariadb
