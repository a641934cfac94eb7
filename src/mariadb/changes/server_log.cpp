#include "mariadb/changes/server_log.h"

#include <fmt/core.h>

#include <algorithm>

#include "mariadb/binlog/server_dump.h"

namespace waybill::mariadb {

using binlog::GtidState;
using binlog::kFirstEventOffset;
using binlog::LogPoint;
using binlog::placeIn;
using binlog::TransactionReader;

ServerLog::ServerLog(Pool& pool, const Cancellation& cancellation)
    : pool_(pool), cancellation_(cancellation), dumps_(binlog::dumpsOf(pool.endpoint(), cancellation)) {}

ServerLog::End ServerLog::end() const {
  const std::vector<TextRow> rows = session()->query("SHOW MASTER STATUS");
  if (rows.empty()) {
    throw Error(ErrorKind::Usage,
                fmt::format("{} keeps no binary log; put `log_bin` and `binlog_format = ROW` in its "
                            "configuration, and restart it",
                            pool_.endpoint().describe()));
  }
  // They go by a session's default database, so they can hide a TRUNCATE of any table.
  if (!rows[0].text("Binlog_Do_DB").empty() || !rows[0].text("Binlog_Ignore_DB").empty()) {
    throw Error(
        ErrorKind::Usage,
        fmt::format("{} leaves some changes out of its binary log; remove `binlog_do_db` and "
                    "`binlog_ignore_db` from its configuration and restart it, then pass --resnapshot",
                    pool_.endpoint().describe()));
  }
  return {rows[0].text("File"), placeIn(rows[0].text("File"), rows[0].number("Position"))};
}

std::vector<std::string> ServerLog::files() const {
  std::vector<std::string> names;
  for (const TextRow& row : session()->query("SHOW BINARY LOGS")) names.push_back(row.text("Log_name"));
  return names;
}

/// Nothing if no transaction begins or ends there.
std::optional<GtidState> ServerLog::gtidsAt(const std::string& file, uint64_t offset) const {
  try {
    const TextRow row =
        session()->queryRow("SELECT BINLOG_GTID_POS(?, ?)", {file, static_cast<int64_t>(offset)});
    if (row.first()) return GtidState::parse(*row.first());
  } catch (const ServerError& error) {
    if (error.kind() != ErrorKind::Failed) throw;
  }
  // The server cannot tell beyond 4 GiB, nor after an event that exceeds its max_allowed_packet.
  const binlog::Place place = placeIn(file, offset);
  if (place > end().place) return std::nullopt;
  TransactionReader reader(dumps_, file, kFirstEventOffset, {});
  do reader.next(0);
  while (reader.point().place < place);
  if (reader.point().place != place && offset != kFirstEventOffset) return std::nullopt;
  return reader.point().gtids;
}

LogPoint ServerLog::pointAt(const std::string& file, uint64_t offset) const {
  const std::optional<GtidState> gtids = gtidsAt(file, offset);
  if (!gtids)
    throw Error(ErrorKind::Transient, fmt::format("the binary log has no offset {} in {}", offset, file));
  return {binlog::EventReader(dumps_, file, kFirstEventOffset).file(), placeIn(file, offset), *gtids};
}

// A request by GTID alone would let the server skip an incident that follows the transaction, and accept a
// GTID that another history has also given out.
TransactionReader ServerLog::readFrom(const LogPoint& point) const {
  const std::vector<std::string> names = files();
  const bool isKept = std::ranges::count(names, point.file.name) != 0;
  if (!isKept && placeIn(names.at(0), 0) < point.place) refuseHistory(point);
  const std::string& file = isKept ? point.file.name : names.at(0);
  const uint64_t offset = isKept ? point.place.offset : kFirstEventOffset;
  if (gtidsAt(file, offset) != point.gtids) {
    if (isKept) refuseHistory(point);
    throw Error(ErrorKind::Failed,
                fmt::format("the changes after GTID {} were in {}, which has been purged from {}; pass "
                            "--resnapshot, and keep the log for longer with `binlog_expire_logs_seconds`",
                            point.gtids.text(), point.file.name, pool_.endpoint().describe()));
  }
  TransactionReader reader(dumps_, file, offset, point.gtids);
  checkSameHistory(point, reader.point());
  return reader;
}

void ServerLog::checkSameHistory(const LogPoint& point, const LogPoint& reached) const {
  const bool sameFiles = point.place.file == reached.place.file ? point.file == reached.file
                                                                : point.file.server == reached.file.server;
  if (!sameFiles || point.gtids != reached.gtids) refuseHistory(point);
}

void ServerLog::refuseHistory(const LogPoint& point) const {
  throw Error(
      ErrorKind::Failed,
      fmt::format("the binary log of {} is not the one in which the target stands at GTID {} ({}): it "
                  "was reset, or this is another server or a restored one; pass --resnapshot",
                  pool_.endpoint().describe(), point.gtids.text(), point.file.name));
}

std::chrono::milliseconds ServerLog::ageOf(uint32_t timestamp) const {
  const int64_t now = session()->queryRow("SELECT UNIX_TIMESTAMP() AS now").number("now");
  return std::chrono::seconds(std::max<int64_t>(0, now - timestamp));
}

std::optional<std::chrono::seconds> ServerLog::retention() const {
  const int64_t seconds =
      session()->queryRow("SELECT ROUND(@@expire_logs_days * 86400) AS kept").number("kept");
  return seconds == 0 ? std::nullopt : std::optional(std::chrono::seconds(seconds));
}

}  // namespace waybill::mariadb
