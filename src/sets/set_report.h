#pragma once

#include <atomic>
#include <functional>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "load/load_report.h"

namespace waybill::sets {

LoadFailure failureOf(const std::exception& error, std::string advice);

struct Publication {
  Receipt receipt;
  bool skipped = false;  ///< An earlier run had published it.
};

enum class TableStatus { Published, Skipped, Failed, NotStarted };

struct TableReport {
  std::string selector;
  std::string source;
  std::string target;
  size_t loads = 1;                       ///< Its windows, in a backfill.
  std::vector<Publication> publications;  ///< In the order of the windows.
  std::optional<LoadFailure> failure;
  std::optional<Scope> failedScope;
  TargetState failedState = TargetState::Unchanged;  ///< Of what the load that failed was to replace.
  std::vector<std::string> warnings;
  double seconds = 0;

  TableStatus status() const;
  /// What failed, why, and after `separator` what to do. Needs a failure.
  std::string describeFailure(std::string_view separator) const;
  /// Those that were skipped, or those that were not.
  size_t countPublications(bool skipped) const;
  uint64_t countRows(bool skipped) const;
};

struct SetReport {
  std::vector<TableReport> tables;
  std::optional<LoadFailure> failure;  ///< Set if anything is left to do.
  std::optional<Instant> resumedFrom;  ///< When the unfinished command that this one continued had started.
  uint32_t workers = 0;
  uint32_t tablesAtOnce = 0;
  double seconds = 0;

  size_t count(TableStatus status) const;
  uint64_t countRows(bool skipped) const;
};

/// Written by a set, and safe to read from another thread meanwhile.
class SetProgress {
 public:
  /// Counts a load's rows, for as long as it runs and afterwards.
  class Watch {
   public:
    Watch(SetProgress& set, const Progress& load);
    ~Watch();
    Watch(const Watch&) = delete;
    Watch& operator=(const Watch&) = delete;

   private:
    SetProgress& set_;
    const Progress& load_;
  };

  uint64_t stagedRows() const;

  std::atomic<size_t> loads{0};  ///< 0 until it is known.
  std::atomic<size_t> loadsDone{0};
  std::atomic<size_t> failures{0};

 private:
  mutable std::mutex mutex_;
  std::set<const Progress*> running_;
  uint64_t earlierRows_ = 0;
};

/// How a set speaks to its caller.
struct SetObserver {
  SetProgress progress;
  /// A line for the user. Called from any thread.
  std::function<void(const std::string&)> note;
  /// Called once every table is loaded. The set is finished only once this has returned.
  std::function<void(const SetReport&)> saveEvidence;
};

}  // namespace waybill::sets
