#pragma once

#include <atomic>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "load/evidence.h"
#include "load/phase_clock.h"
#include "ports/broken_rule.h"

namespace waybill {

/// How an earlier, unfinished run bore on this one.
enum class Recovery {
  None,
  ReextractRequired,  ///< Its stages were dropped, and the source was read again.
  Resumed,            ///< Its stages were verified again and published.
  Finished,           ///< It had published; only its evidence and cleanup remained.
  AlreadyPublished,   ///< The run id has a receipt, so nothing was done.
};

enum class TargetState { Unchanged, Published, Unknown };

struct LoadFailure {
  ErrorKind kind = ErrorKind::Failed;
  std::string message;
  std::string advice;  ///< Whether the target changed, and what to do next.
};

struct LoadReport {
  std::string runId;
  std::string target;  ///< The table, with its schema once that is known.
  std::string targetVersion;
  Scope scope;
  Recovery recovery = Recovery::None;
  TargetState targetState = TargetState::Unchanged;
  std::optional<LoadFailure> failure;
  std::optional<BrokenRule> brokenRule;  ///< If that is the failure.
  std::optional<Receipt> receipt;
  Evidence evidence;  ///< As far as the run came.
  std::vector<std::string> warnings;

  uint64_t retries = 0;
  uint32_t workers = 0;  ///< What `parallelism` came to after the other limits.
  std::optional<uint64_t> peakStageBytes;
  uint64_t overshootBytes = 0;  ///< Beyond `stage_allocated_bytes_stop_threshold`.
  double seconds = 0;
  AllPhaseTimes phases;
};

/// Written by a load, and safe to read from another thread meanwhile.
struct Progress {
  std::atomic<Phase> phase{Phase::Admit};
  std::atomic<uint64_t> stagedRows{0};
  std::atomic<uint64_t> expectedRows{0};  ///< 0 if unknown.
};

/// How a load speaks to its caller.
struct LoadObserver {
  Progress progress;
  /// A line for the user. Called from any thread.
  std::function<void(const std::string&)> note;
  /// Where loads share workers: grants one beyond the first, until the load ends. Unset: all are granted.
  std::function<bool()> claimWorker;
  /// Called when all checks have passed, before each attempt to commit. If it throws, there is none.
  std::function<void()> beforeCommit;
  /// Called after publication. The run succeeds only once this has returned.
  std::function<void(const LoadReport&)> saveEvidence;
};

}  // namespace waybill
