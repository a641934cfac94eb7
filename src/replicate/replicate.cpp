#include "replicate/replicate.h"

#include <fmt/core.h>

#include <algorithm>
#include <list>

#include "core/thread_group.h"
#include "load/budget.h"
#include "load/load_plan.h"
#include "replicate/stream.h"
#include "replicate/stream_register.h"

namespace waybill::replicate {
namespace {

using Clock = std::chrono::steady_clock;
using std::chrono::milliseconds;

constexpr milliseconds kFirstPause{250};
constexpr milliseconds kLongestPause{30'000};
constexpr uint64_t kLeastMemoryPerReader = 64 * Limits::kMiB;

StreamStatus inspectTable(const StreamContext& context, ChangeSource& changes, const TableName& table) {
  Monitor unheard([](Monitor::Event, const TableProgress&, const std::string&) {});
  const StreamContext quiet{context.job, context.source,       context.target,
                            unheard,     context.cancellation, context.memory};
  return FollowedTable::make(quiet, changes, table, context.job.loadOf(table).value())->inspect();
}

/// Adds the tables that have gone from the source while their targets still wait to hear of it.
void addVanished(const StreamContext& context, ChangeSource& changes, std::vector<Cursor>& cursors) {
  const ReplicateJob& job = context.job;
  for (const std::string& schema : job.targetSchemas) {
    for (const std::string& text : context.target.listCheckpoints(schema, context.cancellation)) {
      const Checkpoint checkpoint = Checkpoint::fromJson(text);
      const TableName& table = checkpoint.table;
      if (checkpoint.backend != job.backend || !job.loadOf(table) ||
          std::ranges::count(cursors, table, &Cursor::table) != 0)
        continue;
      const StreamStatus status = inspectTable(context, changes, table);
      if (!status.offset) continue;
      if (status.health.problem.empty()) {
        cursors.push_back({table});
        continue;
      }
      // It must not stop the others, since no snapshot could help it.
      context.monitor.update(table, [&](TableProgress& progress) {
        progress.target = status.target;
        progress.state = StreamState::Dropped;
      });
      context.monitor.tell(
          table, Monitor::Event::Warning,
          fmt::format("the source has no such table, and its log no longer tells what became "
                      "of it, so target {} is left as it was",
                      status.target.describe()));
    }
  }
}

/// Calls `use` with each reader that the job needs, and the tables of that reader.
void forEachReader(const StreamContext& context,
                   const std::function<void(ChangeSource&, std::span<const TableName>)>& use) {
  for (std::span<const TableName> left = context.job.tables; !left.empty();) {
    const std::unique_ptr<ChangeSource> changes = context.openSource(left[0]);
    const size_t count = changes->sharesLog() ? left.size() : 1;
    use(*changes, left.first(count));
    left = left.subspan(count);
  }
}

/// A reader, and when to run it next.
struct Turn {
  std::vector<Cursor> tables;
  std::unique_ptr<Stream> stream;
  Clock::time_point due;
  uint32_t failures = 0;  ///< Since its last batch.
};

/// Runs readers in turn on a few threads, and starts one again after a passing failure.
class Scheduler {
 public:
  Scheduler(const StreamContext& context, OwnedRun& run, std::list<Turn> turns)
      : context_(context), run_(run), waiting_(std::move(turns)) {}

  void work() {
    std::list<Turn> mine;
    while (take(mine)) {
      if (!play(mine.front())) mine.clear();
      const std::lock_guard lock(mutex_);
      waiting_.splice(waiting_.end(), mine);
    }
  }

 private:
  /// False if there is none left, since whoever has one comes back for it.
  bool take(std::list<Turn>& mine) {
    while (true) {
      context_.cancellation.check();
      std::unique_lock lock(mutex_);
      if (waiting_.empty()) return false;
      const auto first = std::ranges::min_element(waiting_, {}, &Turn::due);
      const auto wait = std::chrono::ceil<milliseconds>(first->due - Clock::now());
      if (wait.count() <= 0) {
        mine.splice(mine.end(), waiting_, first);
        return true;
      }
      lock.unlock();
      context_.cancellation.sleepFor(std::min(wait, Cancellation::kPollInterval));
    }
  }

  /// False once the reader has nothing more to do.
  bool play(Turn& turn) {
    try {
      return advance(turn);
    } catch (const Error& error) {
      if (error.kind() == ErrorKind::Interrupted) throw;
      return recover(turn, error);
    } catch (const std::exception& error) {
      return recover(turn, Error(ErrorKind::Failed, error.what()));
    }
  }

  bool advance(Turn& turn) {
    if (!turn.stream) {
      // A process that was taken for dead must not claim its tables back from its successor.
      if (turn.failures > 0) run_.advance(RunState::Staging);
      turn.stream = std::make_unique<Stream>(context_, turn.tables);
    }
    if (turn.stream->isEmpty()) return false;
    const Clock::time_point started = Clock::now();
    const bool caughtUp = turn.stream->step();
    turn.failures = 0;
    turn.due = caughtUp ? started + context_.job.pollInterval : Clock::now();
    return context_.job.follow || !(caughtUp || context_.job.singleTick);
  }

  bool recover(Turn& turn, const Error& error) {
    if (turn.stream) turn.tables = turn.stream->legacy();
    turn.stream.reset();
    const bool retries = isPassing(error) && (context_.job.follow || turn.failures + 1 < kMaxAttempts);
    const milliseconds pause =
        std::min(kFirstPause * (1 << std::min(2 * turn.failures++, 10U)), kLongestPause);
    std::erase_if(turn.tables,
                  [&](const Cursor& cursor) { return context_.monitor.hasFailed(cursor.table); });
    for (const Cursor& cursor : turn.tables) {
      if (!retries) {
        reportFailure(context_.monitor, cursor.table, error);
        continue;
      }
      context_.monitor.update(cursor.table, [](TableProgress& progress) {
        progress.state = StreamState::Reconnecting;
        ++progress.errors;
      });
    }
    if (!retries || turn.tables.empty()) return false;
    context_.monitor.tell(turn.tables[0].table, Monitor::Event::Retry,
                          fmt::format("trying again in {:g} s: {}",
                                      std::chrono::duration<double>(pause).count(), error.what()));
    turn.due = Clock::now() + pause;
    return true;
  }

  const StreamContext& context_;
  OwnedRun& run_;
  std::mutex mutex_;
  std::list<Turn> waiting_;
};

void runReaders(const StreamContext& whole, OwnedRun& run, std::list<Turn> turns) {
  const ReplicateJob& job = whole.job;
  const auto lanes = static_cast<uint32_t>(std::clamp<uint64_t>(
      job.memoryLimit / kLeastMemoryPerReader, 1, std::min<uint64_t>(job.parallelism, turns.size())));
  ThreadGroup threads(run.cancellation());
  const StreamContext context{job,
                              whole.source,
                              whole.target,
                              whole.monitor,
                              threads.cancellation(),
                              job.memoryLimit / lanes,
                              job.parallelism / lanes};
  Scheduler scheduler(context, run, std::move(turns));
  for (uint32_t lane = 1; lane < lanes; ++lane) threads.start([&] { scheduler.work(); });
  threads.runHere([&] { scheduler.work(); });
  threads.wait();
  if (run.wasTakenOver()) run.throwTakenOver();
  threads.throwIfFailed();
}

}  // namespace

void run(const ReplicateJob& job, Server& source, Server& target, Monitor& monitor,
         const Cancellation& cancellation) {
  const StreamContext context{job, source, target, monitor, cancellation, job.memoryLimit};
  std::list<Turn> turns;
  std::vector<TableName> tables;
  forEachReader(context, [&](ChangeSource& changes, std::span<const TableName> own) {
    Problems problems;
    fitBudget({.memoryLimit = job.memoryLimit}, problems);
    changes.admit(problems);
    problems.throwIfAny();
    std::vector<Cursor>& cursors = turns.emplace_back().tables;
    for (const TableName& table : own) {
      // Throws for a target that cannot hold such a stream, before anything is written there.
      FollowedTable::make(context, changes, table, job.loadOf(table).value());
      cursors.push_back({table});
    }
    if (changes.sharesLog() && !job.resnapshot) addVanished(context, changes, cursors);
    for (const Cursor& cursor : cursors) tables.push_back(cursor.table);
  });
  if (tables.empty()) throw Error(ErrorKind::Usage, "there is no table to replicate");

  StreamRegister streams(job, target, cancellation);
  try {
    runReaders(context, streams.enter(tables), std::move(turns));
  } catch (const Error&) {
    streams.leave();
    throw;
  }
  streams.leave();
}

std::vector<StreamStatus> inspect(const ReplicateJob& job, Server& source, Server& target,
                                  const Cancellation& cancellation) {
  Monitor monitor([](Monitor::Event, const TableProgress&, const std::string&) {});
  const StreamContext context{job, source, target, monitor, cancellation, job.memoryLimit};
  std::vector<StreamStatus> statuses;
  forEachReader(context, [&](ChangeSource& changes, std::span<const TableName> own) {
    Problems ofServer;
    collectFailure(ofServer, [&] { changes.admit(ofServer); });
    for (const TableName& table : own) {
      StreamStatus& status = statuses.emplace_back(inspectTable(context, changes, table));
      for (const std::string& message : ofServer.messages()) {
        if (std::ranges::count(status.problems.messages(), message) == 0)
          status.problems.add(message, ofServer.kind());
      }
    }
  });
  for (const auto& [position, owner] : StreamRegister(job, target, cancellation).owners(job.tables))
    statuses[position].owner = owner;
  return statuses;
}

}  // namespace waybill::replicate
