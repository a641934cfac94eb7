#include "mariadb/link.h"

#include <fmt/core.h>
#include <mysqld_error.h>

#include <algorithm>

#include "mariadb/sql.h"

namespace waybill::mariadb {
namespace {

using std::chrono::milliseconds;

constexpr uint64_t kRowsPerTimeout = 500'000;
/// After this, closing the connection is the better way to give up its locks.
constexpr milliseconds kUnlockPatience{500};

}  // namespace

Link::Link(Pool& pool, milliseconds lockTimeout, const Cancellation& cancellation)
    : pool_(pool),
      cancellation_(&cancellation),
      connection_(pool.take(cancellation)),
      lockTimeout_(lockTimeout),
      silence_(pool.endpoint().timeout) {}

Link::~Link() {
  if (!connection_ || !reusable_ || !connection_->isOpen() || connection_->inTransaction()) return;
  try {
    connection_->setTimeout(kUnlockPatience);
    if (locks_ > 0) connection_->execute("DO RELEASE_ALL_LOCKS()");
    pool_.give(std::move(connection_));
  } catch (const std::exception&) {
    // The locks end with the connection.
  }
}

void Link::refuseWarnings(const Outcome& outcome, std::string_view what) {
  if (outcome.warnings == 0) return;
  for (const TextRow& warning : connection_->warnings()) {
    // Under binlog_format=STATEMENT, the server notes this of any LOAD DATA LOCAL. It is not about values.
    if (warning.number("Code") == ER_BINLOG_UNSAFE_STATEMENT) continue;
    throw Error(ErrorKind::Value, fmt::format("{}: {} (MariaDB warning {})", what, warning.text("Message"),
                                              warning.text("Code")));
  }
}

bool Link::tryLock(const std::string& name, milliseconds wait) {
  ++locks_;
  connection_->setTimeout(silence_ + wait);
  const TextRow row = connection_->queryRow(
      fmt::format("SELECT GET_LOCK({}, {} / 1000) AS taken", quoteText(name), wait.count()));
  connection_->setTimeout(silence_);
  if (row.isNull("taken")) throw Error(ErrorKind::Transient, "MariaDB ended the wait for the lock " + name);
  if (!row.flag("taken")) --locks_;
  return row.flag("taken");
}

void Link::lock(const std::string& name, milliseconds wait, std::string_view holder) {
  if (tryLock(name, wait)) return;
  throw Error(ErrorKind::LockTimeout, fmt::format("{} held the named lock {}", holder, name));
}

void Link::unlock(const std::string& name) {
  connection_->execute(fmt::format("DO RELEASE_LOCK({})", quoteText(name)));
  --locks_;
}

void Link::allow(milliseconds lockWait, uint64_t rows) {
  connection_->setLockWait(lockWait);
  silence_ = pool_.endpoint().timeout * static_cast<int64_t>(1 + rows / kRowsPerTimeout) +
             (lockWait > connection_->usualLockWait() ? lockWait : milliseconds(0));
  connection_->setTimeout(silence_);
}

void Link::setCancellation(const Cancellation& cancellation) {
  cancellation_ = &cancellation;
  connection_->setCancellation(cancellation);
}

}  // namespace waybill::mariadb
