#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <vector>

#include "core/text_row.h"
#include "mssql/tds/connection.h"

namespace waybill::mssql {

using Parameters = std::vector<tds::Parameter>;
/// The rows of each result set of a batch.
using Results = std::vector<std::vector<TextRow>>;

inline tds::Parameter text(std::optional<std::string_view> value) {
  return tds::Parameter::text(value);
}

inline tds::Parameter number(std::optional<int64_t> value) {
  return tds::Parameter::bigint(value);
}

tds::Parameter integer(int32_t value);

enum class LockMode { Exclusive, Shared };
enum class LockOwner { Session, Transaction };

/// A connection with the session options that all our SQL relies on. One thread at a time.
class Link {
 public:
  Link(const Endpoint& endpoint, std::chrono::milliseconds lockTimeout, const Cancellation& cancellation);

  tds::Connection& connection() { return connection_; }
  std::chrono::milliseconds lockTimeout() const { return lockTimeout_; }

  /// Whether another job could use it: no lock that matters is held, and none has been refused. Babelfish
  /// crashes when a fifth application lock times out in one session.
  bool isReusable() const { return sessionLocks_.empty() && !wasRefused_; }
  /// Makes it as if it were new, for another job.
  void reuse(std::chrono::milliseconds lockTimeout, const Cancellation& cancellation);

  /// Gives the number of rows that the last statement changed.
  uint64_t execute(std::string_view sql, const Parameters& parameters = {});
  std::vector<TextRow> query(std::string_view sql, const Parameters& parameters = {});
  Results queryAll(std::string_view sql, const Parameters& parameters = {});
  TextRow queryRow(std::string_view sql, const Parameters& parameters = {});

  /// Takes an application lock. False if someone else held it for all of `wait`.
  bool tryLock(const std::string& name, LockMode mode, LockOwner owner, std::chrono::milliseconds wait);
  /// As `tryLock`, exclusively, but throws ErrorKind::LockTimeout. `holder` says who that would be.
  void lock(const std::string& name, LockOwner owner, std::chrono::milliseconds wait,
            std::string_view holder);
  void unlock(const std::string& name);
  /// Goes through `tryLock` with a lock that is always free. Babelfish needs 0.1 s for a session's first.
  void rehearseLock();
  /// For a session's lock that nobody will ask for again. It is released along with the next request for one.
  void unlockLater(const std::string& name);

  /// Lets later statements wait that long for a lock, and be silent while they work on that many rows.
  void allow(std::chrono::milliseconds lockWait, uint64_t rows);
  /// As `allow`, and opens a transaction.
  void begin(std::chrono::milliseconds lockWait, uint64_t rows);
  /// Runs a batch that waits no longer than that for a lock.
  void executeWithin(std::chrono::milliseconds lockWait, std::string_view sql);
  void allowRows(uint64_t rows) { allow(lockWait_, rows); }
  /// Goes back to what suits short statements.
  void allowUsual();

 private:
  tds::Connection connection_;
  std::chrono::milliseconds timeout_;
  std::chrono::milliseconds lockTimeout_;
  std::chrono::milliseconds lockWait_;
  std::chrono::milliseconds silence_;
  std::vector<std::string> sessionLocks_;
  std::vector<std::string> spentLocks_;
  bool wasRefused_ = false;
};

}  // namespace waybill::mssql
