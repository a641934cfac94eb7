#pragma once

#include <optional>
#include <string>
#include <vector>

#include "load/load_job.h"
#include "load/load_report.h"
#include "ports/journal.h"

namespace waybill {

/// What earlier runs have left for this one.
struct Inheritance {
  Recovery recovery = Recovery::None;
  std::optional<RunRecord> run;    ///< Taken over, for Resumed and Finished.
  std::optional<Receipt> receipt;  ///< For AlreadyPublished.
};

/// Decides which run a process may work on, so that no two live ones overlap.
///
/// A run takes over every unfinished run that it overlaps before it reads the source. So an old run has
/// lost its fence by the time a newer one publishes, and can never overwrite it.
class Claims {
 public:
  /// The arguments must outlive it. Warnings are added to `warnings`.
  Claims(const LoadJob& job, Journal& journal, LoadObserver& observer, std::vector<std::string>& warnings);

  /// Settles abandoned runs, and takes over the one that this job can continue.
  /// Throws if a live run overlaps this one.
  Inheritance recover();
  /// Whether that is why `recover` threw.
  bool metRival() const { return metRival_; }
  /// Adds a new run. Nothing if another has come since `recover`, which must then be repeated.
  std::optional<RunRecord> begin();

 private:
  bool isOwnRun(const RunRecord& run) const;
  /// Whether the two may not both publish: they share rows, or a run id.
  bool conflictsWith(const RunRecord& run) const;
  bool canResume(const RunRecord& run);
  void deal(const RunRecord& seen, Inheritance& inheritance, std::vector<RunRecord>& ended);
  std::optional<Receipt> ownReceipt();

  const LoadJob& job_;
  Journal& journal_;
  LoadObserver& observer_;
  std::vector<std::string>& warnings_;
  bool metRival_ = false;
  const Scope scope_;
  const std::string jobHash_;  ///< Of what the job reads and how, apart from the source's address.
};

/// The job's source, without secrets.
std::string describeSource(const LoadJob& job);

/// Names this process to others.
std::string thisOwner();

/// A process counts as alive while it is connected and renews its lease. `waitForKilled` allows for the
/// moment that the server needs to notice a death.
bool isAlive(Journal& journal, const RunRecord& run, bool waitForKilled);

/// Ends a run that was taken over: as succeeded if it has published, or else as failed for `reason`.
RunRecord endRun(Journal& journal, RunRecord run, const std::string& reason);
/// Drops the stages of an ended run, and closes it. Gives what `Journal::findDisplacedRows` says.
std::optional<std::string> closeRun(Journal& journal, RunRecord run);

}  // namespace waybill
