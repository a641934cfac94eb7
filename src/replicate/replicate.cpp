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

/// The job's tables, and those that have gone from the source while their mirrors still wait to hear of it.
std::vector<TableName> tablesOf(const StreamContext& context, const ChangeSource& changes) {
  std::vector<TableName> tables = context.job.tables;
  if (!changes.sharesLog() || context.job.mode != StreamMode::Mirror || context.job.resnapshot) return tables;
  for (const std::string& schema : context.job.targetSchemas) {
    for (const std::string& text : context.target.listCheckpoints(schema, context.cancellation)) {
      const Checkpoint checkpoint = Checkpoint::fromJson(text);
      const std::optional<LoadJob> load =
          checkpoint.backend == context.job.backend ? context.job.loadOf(checkpoint.table) : std::nullopt;
      if (load && load->targetTable.schema == schema && std::ranges::count(tables, checkpoint.table) == 0)
        tables.push_back(checkpoint.table);
    }
  }
  return tables;
}

/// A reader, and when to run it next.
struct Turn {
  std::vector<TableName> tables;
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
    if (turn.stream) turn.tables = turn.stream->names();
    turn.stream.reset();
    const bool retries = isPassing(error) && (context_.job.follow || turn.failures + 1 < kMaxAttempts);
    const milliseconds pause =
        std::min(kFirstPause * (1 << std::min(2 * turn.failures++, 10U)), kLongestPause);
    std::erase_if(turn.tables, [&](const TableName& table) {
      bool failed = false;
      context_.monitor.update(table,
                              [&](const TableProgress& progress) { failed = progress.failure.has_value(); });
      return failed;
    });
    for (const TableName& table : turn.tables) {
      if (!retries) {
        reportFailure(context_.monitor, table, error);
        continue;
      }
      context_.monitor.update(table, [](TableProgress& progress) {
        progress.state = StreamState::Reconnecting;
        ++progress.errors;
      });
    }
    if (!retries || turn.tables.empty()) return false;
    context_.monitor.tell(turn.tables[0], Monitor::Event::Retry,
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
  {
    const std::unique_ptr<ChangeSource> changes = context.openSource(nullptr);
    Problems problems;
    fitBudget({.memoryLimit = job.memoryLimit}, problems);
    changes->admit(problems);
    problems.throwIfAny();
    tables = tablesOf(context, *changes);
    for (const TableName& table : tables) {
      // Throws for a target that cannot hold such a stream, before anything is written there.
      FollowedTable::make(context, *changes, table, job.loadOf(table).value());
      (turns.empty() || !changes->sharesLog() ? turns.emplace_back() : turns.back()).tables.push_back(table);
    }
  }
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
  const std::unique_ptr<ChangeSource> changes = context.openSource(nullptr);
  Problems ofServer;
  collectFailure(ofServer, [&] { changes->admit(ofServer); });

  std::vector<StreamStatus> statuses;
  for (const TableName& table : job.tables) {
    StreamStatus& status = statuses.emplace_back(
        FollowedTable::make(context, *changes, table, job.loadOf(table).value())->inspect());
    for (const std::string& message : ofServer.messages()) {
      if (std::ranges::count(status.problems.messages(), message) == 0)
        status.problems.add(message, ofServer.kind());
    }
  }
  for (const auto& [position, owner] : StreamRegister(job, target, cancellation).owners(job.tables))
    statuses[position].owner = owner;
  return statuses;
}

}  // namespace waybill::replicate
