#include "mssql/link.h"

#include <fmt/core.h>

#include <algorithm>
#include <iterator>
#include <memory>
#include <utility>

#include "core/error.h"
#include "mssql/row_decoder.h"
#include "mssql/tds/row_too_large.h"
#include "ports/answer_size.h"

namespace waybill::mssql {
namespace {

using std::chrono::milliseconds;

constexpr uint64_t kRowsPerTimeout = 1'000'000;

[[noreturn]] void refuseAnswer(std::string_view what) {
  throw Error(ErrorKind::Failed, fmt::format("SQL Server gave an unexpected answer: {}", what));
}

int64_t asSqlMillis(milliseconds wait) {
  return std::min<int64_t>(wait.count(), INT32_MAX);
}

std::string lockWaitSql(milliseconds wait) {
  return fmt::format("SET LOCK_TIMEOUT {}", asSqlMillis(wait));
}

/// Short enough for the server's own answer to come before we take it for silent.
milliseconds usualLockWait(milliseconds lockTimeout, milliseconds timeout) {
  return std::min(lockTimeout, timeout / 2);
}

std::string releaseSql(size_t parameter) {
  return fmt::format("EXEC sp_releaseapplock @Resource = @p{}, @LockOwner = 'Session'", parameter);
}

void appendRows(const tds::RowBlock& block, std::vector<TextRow>& rows, AnswerSize& held) {
  std::vector<ColumnType> types;
  for (const tds::ColumnInfo& column : block.columns) types.push_back(valuesOfWireType(column.type));
  RowDecoder decoder(types);
  const Batch& batch = decoder.decode(block);
  for (size_t index = 0; index < batch.rows; ++index) {
    held.addValue(0);
    TextRow& row = rows.emplace_back();
    for (size_t i = 0; i < types.size(); ++i) {
      const Column& column = batch.columns[i];
      std::optional<std::string> value;
      if (!column.isNull(index)) {
        value = types[i].isString() ? std::string(column.at<std::string_view>(index))
                                    : describeValue(types[i], column, index);
      }
      held.addValue(block.columns[i].name.size() + (value ? value->size() : 0));
      row.add(block.columns[i].name, std::move(value));
    }
  }
}

}  // namespace

tds::Parameter integer(int32_t value) {
  return {"int",
          {tds::TypeId::IntN, sizeof value},
          std::string(reinterpret_cast<const char*>(&value), sizeof value)};
}

Link::Link(const Endpoint& endpoint, milliseconds lockTimeout, const Cancellation& cancellation)
    : connection_(endpoint, cancellation),
      timeout_(endpoint.timeout),
      lockTimeout_(lockTimeout),
      lockWait_(usualLockWait(lockTimeout, endpoint.timeout)),
      silence_(endpoint.timeout) {
  // A logon trigger or a server option may have set any of these, and the login's ODBC defaults leave them.
  // The last two would cut results short.
  execute(
      fmt::format("SET XACT_ABORT ON; SET NOCOUNT OFF; SET NUMERIC_ROUNDABORT OFF; SET LOCK_TIMEOUT {}; SET "
                  "TEXTSIZE {}; SET ROWCOUNT 0",
                  asSqlMillis(lockWait_), INT32_MAX));
}

void Link::reuse(milliseconds lockTimeout, const Cancellation& cancellation) {
  connection_.setCancellation(cancellation);
  connection_.setMaxRowBytes(SIZE_MAX);
  lockTimeout_ = lockTimeout;
  allowUsual();
}

uint64_t Link::execute(std::string_view sql, const Parameters& parameters) {
  return connection_.execute(sql, parameters).rowCount.value_or(0);
}

std::vector<TextRow> Link::query(std::string_view sql, const Parameters& parameters) {
  std::vector<TextRow> rows;
  for (std::vector<TextRow>& result : queryAll(sql, parameters))
    std::ranges::move(result, std::back_inserter(rows));
  return rows;
}

Results Link::queryAll(std::string_view sql, const Parameters& parameters) {
  Results results;
  AnswerSize held;
  const auto growTo = [&](size_t resultSets) {
    for (; results.size() < resultSets; results.emplace_back()) held.addValue(0);
  };
  const auto onRows = [&](const tds::RowBlock& block) {
    growTo(block.resultSet + 1);
    appendRows(block, results.back(), held);
  };
  const auto lift = [](tds::Connection* connection) { connection->setMaxRowBytes(SIZE_MAX); };
  const std::unique_ptr<tds::Connection, decltype(lift)> limited(&connection_, lift);
  limited->setMaxRowBytes(AnswerSize::kMaxBytes);
  try {
    growTo(limited->execute(sql, parameters, onRows).resultSets);
  } catch (const tds::RowTooLarge&) {
    AnswerSize::refuse();
  }
  return results;
}

TextRow Link::queryRow(std::string_view sql, const Parameters& parameters) {
  std::vector<TextRow> rows = query(sql, parameters);
  if (rows.size() != 1) refuseAnswer(fmt::format("{} rows instead of one", rows.size()));
  return std::move(rows[0]);
}

bool Link::tryLock(const std::string& name, LockMode mode, LockOwner owner, milliseconds wait) {
  constexpr int64_t kTimedOut = -1;
  // Without any wait, Babelfish reports a lock that is taken as a bad call.
  wait = std::max(wait, milliseconds(1));
  connection_.setTimeout(silence_ + wait);
  Parameters names{text(name)};
  std::string releases;
  for (const std::string& spent : std::exchange(spentLocks_, {})) {
    names.push_back(text(spent));
    releases += releaseSql(names.size()) + "; ";
  }
  const TextRow row = queryRow(
      releases + fmt::format("DECLARE @result int; EXEC @result = sp_getapplock @Resource = @p1, @LockMode = "
                             "'{}', @LockOwner = '{}', @LockTimeout = {}; SELECT @result AS [result]",
                             mode == LockMode::Shared ? "Shared" : "Exclusive",
                             owner == LockOwner::Session ? "Session" : "Transaction", asSqlMillis(wait)),
      names);
  connection_.setTimeout(silence_);
  const int64_t result = row.number("result");
  if (result < kTimedOut || row.isNull("result")) {
    throw Error(ErrorKind::Transient, fmt::format("sp_getapplock failed with code {}", result));
  }
  if (result == kTimedOut) {
    wasRefused_ = true;
  } else if (owner == LockOwner::Session) {
    sessionLocks_.push_back(name);
  }
  return result != kTimedOut;
}

void Link::lock(const std::string& name, LockOwner owner, milliseconds wait, std::string_view holder) {
  if (tryLock(name, LockMode::Exclusive, owner, wait)) return;
  throw Error(ErrorKind::LockTimeout, fmt::format("{} held the application lock {}", holder, name));
}

void Link::unlock(const std::string& name) {
  execute(releaseSql(1), {text(name)});
  std::erase(sessionLocks_, name);
}

void Link::rehearseLock() {
  const std::string name = "waybill:rehearsal";
  if (tryLock(name, LockMode::Shared, LockOwner::Session, {})) unlockLater(name);
}

void Link::unlockLater(const std::string& name) {
  if (std::erase(sessionLocks_, name) != 0) spentLocks_.push_back(name);
}

void Link::allow(milliseconds lockWait, uint64_t rows) {
  if (lockWait != lockWait_) execute(lockWaitSql(lockWait));
  lockWait_ = lockWait;
  silence_ = timeout_ * static_cast<int64_t>(1 + rows / kRowsPerTimeout) +
             (lockWait > timeout_ / 2 ? lockWait : milliseconds(0));
  connection_.setTimeout(silence_);
}

void Link::begin(milliseconds lockWait, uint64_t rows) {
  execute(lockWaitSql(lockWait) + "; BEGIN TRANSACTION");
  lockWait_ = lockWait;
  allow(lockWait, rows);
}

void Link::executeWithin(milliseconds lockWait, std::string_view sql) {
  try {
    execute(
        fmt::format("{}; {}; {}", lockWaitSql(std::min(lockWait, lockWait_)), sql, lockWaitSql(lockWait_)));
  } catch (const Error&) {
    if (connection_.isOpen()) execute(lockWaitSql(lockWait_));
    throw;
  }
}

void Link::allowUsual() {
  allow(usualLockWait(lockTimeout_, timeout_), 0);
}

}  // namespace waybill::mssql
