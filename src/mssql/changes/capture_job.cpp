#include "mssql/changes/capture_job.h"

#include <fmt/core.h>

#include <algorithm>

#include "mssql/changes/table_reader.h"
#include "mssql/sql.h"
#include "mssql/tds/server_error.h"

namespace waybill::mssql::changes {
namespace {

using Clock = std::chrono::steady_clock;
using std::chrono::milliseconds;

/// How often the job notes its place in cdc.lsn_time_mapping while nothing changes.
constexpr std::chrono::minutes kIdleEntryInterval{5};
/// The share of the connection's timeout for which the job may be silent: a minute, by default.
constexpr int kTimeoutsPerPatience = 5;
constexpr milliseconds kFirstPause{20};
constexpr milliseconds kLongestPause{500};
constexpr std::string_view kStartPassed = "capture has passed the start of the run";

constexpr std::string_view kLastEntry =
    "SELECT TOP 1 start_lsn, tran_end_time FROM cdc.lsn_time_mapping ORDER BY start_lsn DESC; SELECT "
    "GETDATE() AS now";
constexpr std::string_view kScans =
    "; SELECT session_id, start_time, end_time, empty_scan_count, scan_phase, current_lsn, log_record_count, "
    "command_count FROM sys.dm_cdc_log_scan_sessions WHERE session_id > 0 AND error_count = 0 ORDER BY "
    "session_id DESC";

bool isEmptyScan(const TextRow& scan) {
  return scan.number("empty_scan_count") > 0;
}

/// A scan that found nothing has reached the end of the log. Scans in a row that found nothing share a row,
/// and the first one to be counted after `before` may have begun earlier.
bool hasEmptyScanSince(const CaptureJob::Progress& before, const CaptureJob::Progress& now) {
  int64_t counted = 0;
  for (const TextRow& scan : now.scans) {
    const auto same = std::ranges::find(before.scans, scan.number("session_id"),
                                        [](const TextRow& one) { return one.number("session_id"); });
    const int64_t added =
        scan.number("empty_scan_count") - (same == before.scans.end() ? 0 : same->number("empty_scan_count"));
    if (added <= 0) continue;
    if (same == before.scans.end() && !scan.isNull("end_time") && scan.time("start_time") > before.now)
      return true;
    counted += added;
  }
  return counted >= 2;
}

/// Commits are captured in order. The upper bound is for the hour that a local clock repeats.
bool hasCommitSince(const CaptureJob::Progress& before, const CaptureJob::Progress& now) {
  return now.lsn > before.lsn && now.lsnTime > before.now && now.lsnTime <= now.now;
}

std::string signOfLife(const CaptureJob::Progress& progress) {
  std::string sign = tokenOf(progress.lsn);
  // A scan that has only begun may be about to fail like those before it.
  const auto scan = std::ranges::find_if(progress.scans, [](const TextRow& one) {
    return !one.isNull("end_time") || one.number("log_record_count") > 0;
  });
  if (scan == progress.scans.end()) return sign;
  for (const auto& [name, value] : scan->cells()) appendItem(sign, value.value_or(""));
  return sign;
}

}  // namespace

milliseconds CaptureJob::Progress::lag() const {
  // One scan with changes says nothing yet: the next may be empty.
  const bool isBusy = scans.size() >= 2 && !isEmptyScan(scans[0]) && !isEmptyScan(scans[1]);
  return isBusy && lsn != 0 ? elapsed(lsnTime, now) : milliseconds(0);
}

bool CaptureJob::seesScans(Link& link) {
  if (seesScans_) return *seesScans_;
  const DatabaseInfo database = pool_.database(link);
  // A secondary shows no scans, since they run on the primary.
  seesScans_ = database.dialect == Dialect::SqlServer && !database.readableReplica &&
               link.queryRow("SELECT HAS_PERMS_BY_NAME(@p1, 'DATABASE', 'VIEW DATABASE STATE') AS may_view",
                             {text(quoteName(database.name))})
                   .flag("may_view");
  return *seesScans_;
}

CaptureJob::Progress CaptureJob::poll(Link& link) {
  Progress progress{.seesScans = seesScans(link)};
  Results results = link.queryAll(fmt::format("{}{}", kLastEntry, progress.seesScans ? kScans : ""));
  for (const TextRow& entry : results.at(0)) {
    progress.lsn = lsnOfBytes(entry.text("start_lsn"));
    if (!entry.isNull("tran_end_time")) progress.lsnTime = entry.time("tran_end_time");
  }
  progress.now = results.at(1).at(0).time("now");
  if (progress.seesScans) progress.scans = std::move(results.at(2));

  if (std::string sign = signOfLife(progress); sign != lastSign_) {
    lastSign_ = std::move(sign);
    lastSignAt_ = Clock::now();
  }
  const auto silence = std::chrono::duration_cast<milliseconds>(Clock::now() - lastSignAt_);
  if (silence > patience(progress)) refuseStopped(progress, silence);
  return progress;
}

void CaptureJob::awaitNow(Link& link) {
  Progress before = poll(link);
  for (milliseconds pause = kFirstPause;; pause = std::min(pause * 3 / 2, kLongestPause)) {
    cancellation_.sleepFor(pause);
    Progress now = poll(link);
    if (hasCommitSince(before, now) || hasEmptyScanSince(before, now)) break;
    // The clock was put back.
    if (now.now < before.now) before = std::move(now);
  }
  pool_.holds(std::string(kStartPassed), [] { return true; });
}

void CaptureJob::awaitStart(Link& link) {
  if (!pool_.holds(std::string(kStartPassed), [] { return false; })) awaitNow(link);
}

CaptureJob::Progress CaptureJob::inspect(Link& link) {
  Progress progress = poll(link);
  Instant latest = progress.lsnTime;
  for (const TextRow& scan : progress.scans) {
    if (!scan.isNull("end_time")) latest = std::max(latest, scan.time("end_time"));
  }
  const milliseconds silence = elapsed(latest, progress.now);
  if (silence <= patience(progress)) return progress;
  if (!progress.seesScans && progress.lsn != 0) refuseStopped(progress, silence);
  for (const std::string sign = lastSign_; progress.seesScans && lastSign_ == sign; progress = poll(link))
    cancellation_.sleepFor(kLongestPause);
  return progress;
}

milliseconds CaptureJob::patience(const Progress& progress) const {
  return pool_.endpoint().timeout / kTimeoutsPerPatience +
         (progress.seesScans ? milliseconds(0) : kIdleEntryInterval);
}

void CaptureJob::refuseStopped(const Progress& progress, milliseconds silence) const {
  throw Error(
      ErrorKind::Failed,
      withFix(
          fmt::format(
              "the capture job of {} is not running: it has made no progress for {} s{}. No change is lost. "
              "See that SQL Server Agent runs and that sys.dm_cdc_errors is empty, and start the job",
              pool_.endpoint().describe(), std::chrono::round<std::chrono::seconds>(silence).count(),
              progress.seesScans ? "" : ", as far as a login without VIEW DATABASE STATE can tell"),
          "EXEC sys.sp_cdc_start_job @job_type = N'capture';"));
}

std::optional<milliseconds> CaptureJob::retention(Link& link) {
  // The first is for the database's owners, the second for those who may read msdb.
  for (const std::string_view sql :
       {"EXEC sys.sp_cdc_help_jobs",
        "SELECT job_type, retention FROM msdb.dbo.cdc_jobs WHERE database_id = DB_ID()"}) {
    try {
      for (const TextRow& job : link.query(sql)) {
        if (job.text("job_type") == "cleanup") return std::chrono::minutes(job.number("retention"));
      }
    } catch (const tds::ServerError& error) {
      if (error.kind() != ErrorKind::Failed || !link.connection().isOpen()) throw;
    }
  }
  return std::nullopt;
}

}  // namespace waybill::mssql::changes
