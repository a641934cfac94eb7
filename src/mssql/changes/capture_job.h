#pragma once

#include <chrono>
#include <optional>
#include <string>

#include "mssql/changes/lsn.h"
#include "mssql/link_pool.h"

namespace waybill::mssql::changes {

/// Watches the job that copies a database's log into its change tables. Each method throws, with the remedy,
/// once that has shown no sign of life for too long.
class CaptureJob {
 public:
  struct Progress {
    Instant now;  ///< By the server's local clock, as all times here.
    Lsn lsn = 0;  ///< Every commit up to it has been captured.
    Instant lsnTime;
    bool seesScans = false;
    std::vector<TextRow> scans;  ///< Those without errors, the latest first.

    /// How old the last captured commit is, if the log is known to hold more.
    std::chrono::milliseconds lag() const;
  };

  CaptureJob(LinkPool& pool, const Cancellation& cancellation) : pool_(pool), cancellation_(cancellation) {}

  Progress poll(Link& link);
  /// Returns once everything that was committed before the call has been captured.
  void awaitNow(Link& link);
  /// As `awaitNow`, unless some reader of this pool has got through that already.
  void awaitStart(Link& link);
  /// As `poll`, but looks closer if the job's traces are old.
  Progress inspect(Link& link);

  /// Whether the login may see the job's scans. If not, an idle database shows progress only every 5 minutes.
  bool seesScans(Link& link);
  /// How long changes are kept, if the login may know.
  static std::optional<std::chrono::milliseconds> retention(Link& link);

 private:
  std::chrono::milliseconds patience(const Progress& progress) const;
  [[noreturn]] void refuseStopped(const Progress& progress, std::chrono::milliseconds silence) const;

  LinkPool& pool_;
  const Cancellation& cancellation_;
  std::optional<bool> seesScans_;
  std::string lastSign_;
  std::chrono::steady_clock::time_point lastSignAt_;
};

}  // namespace waybill::mssql::changes
