#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <vector>

#include "mariadb/binlog/transaction.h"
#include "mariadb/pool.h"

namespace waybill::mariadb {

/// A server's binary log as a whole: its files, its end, and where a position is in it.
class ServerLog {
 public:
  struct End {
    std::string file;
    binlog::Place place;
  };

  /// The arguments must outlive it.
  ServerLog(Pool& pool, const Cancellation& cancellation);

  const binlog::OpenDump& dumps() const { return dumps_; }
  Lease session() const { return {pool_, cancellation_}; }
  const Cancellation& cancellation() const { return cancellation_; }

  /// Throws if the server keeps no log, or leaves some databases out of it.
  End end() const;
  /// Oldest first.
  std::vector<std::string> files() const;
  binlog::LogPoint pointAt(const std::string& file, uint64_t offset) const;

  /// Goes on right after the point's GTIDs. Throws, with the remedy, if the log has lost what follows them
  /// or is of another history.
  binlog::TransactionReader readFrom(const binlog::LogPoint& point) const;
  /// As that, for a reader that has just got to the place of `point`, or past it.
  void checkSameHistory(const binlog::LogPoint& point, const binlog::LogPoint& reached) const;
  [[noreturn]] void refuseHistory(const binlog::LogPoint& point) const;

  /// How long ago an event's timestamp was, by the server's clock.
  std::chrono::milliseconds ageOf(uint32_t timestamp) const;
  /// Unset if files do not expire.
  std::optional<std::chrono::seconds> retention() const;

 private:
  std::optional<binlog::GtidState> gtidsAt(const std::string& file, uint64_t offset) const;

  Pool& pool_;
  const Cancellation& cancellation_;
  binlog::OpenDump dumps_;
};

}  // namespace waybill::mariadb
