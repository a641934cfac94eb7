#include "mariadb/connection.h"

#include <fmt/core.h>

#include <algorithm>
#include <mutex>

#include "mariadb/charset.h"
#include "mariadb/sql.h"
#include "mariadb/statement.h"

namespace waybill::mariadb {
namespace {

using std::chrono::milliseconds;
using std::chrono::seconds;

/// An interrupted command must end within two seconds, and has more to tidy up than this.
constexpr milliseconds kKillPatience{500};
constexpr seconds kUnreachableFor{5};
constexpr seconds kLongestWait{31'536'000};
constexpr unsigned long kLargestIdleBuffer = 1 << 20;

/// The upper bits of UUID_SHORT() are the server's id and the time of its start.
constexpr std::string_view kServerRun = "CONCAT_WS(':', @@hostname, @@port, UUID_SHORT() >> 24)";

/// A slow target leaves the server waiting to write to us, hence `net_write_timeout`.
constexpr std::string_view kSettings =
    "SET NAMES utf8mb4 COLLATE utf8mb4_general_ci, time_zone = '+00:00', "
    "sql_mode = 'STRICT_ALL_TABLES,ALLOW_INVALID_DATES,NO_AUTO_VALUE_ON_ZERO,NO_ENGINE_SUBSTITUTION', "
    "autocommit = 1, completion_type = 'NO_CHAIN', sql_select_limit = 18446744073709551615, "
    "max_join_size = 18446744073709551615, sql_big_selects = 1, sql_safe_updates = 0, max_statement_time = "
    "0, "
    "sql_auto_is_null = 0, sql_buffer_result = 0, query_cache_type = 'OFF', sql_quote_show_create = 1, "
    "sql_notes = 1, max_error_count = 64, lc_messages = 'en_US', group_concat_max_len = 1073741824, "
    "system_versioning_asof = DEFAULT, net_write_timeout = 31536000, net_read_timeout = 3600, "
    "wait_timeout = 28800, idle_transaction_timeout = 0, idle_readonly_transaction_timeout = 0, "
    "idle_write_transaction_timeout = 0 /*M!101000 , explicit_defaults_for_timestamp = 1 */";

seconds inWholeSeconds(milliseconds wait) {
  return std::chrono::ceil<seconds>(std::min<milliseconds>(wait, kLongestWait));
}

std::string lockWaitSettings(seconds wait) {
  return fmt::format("lock_wait_timeout = {0}, innodb_lock_wait_timeout = {0}", wait.count());
}

/// Runs a statement over the text protocol.
Outcome runText(Wire& wire, std::string_view sql, std::vector<TextRow>& rows) {
  wire.checkReady();
  MYSQL* const mysql = wire.handle();
  if (mysql_real_query(mysql, sql.data(), sql.size()) != 0) wire.fail();
  if (mysql_field_count(mysql) == 0) return {mysql_affected_rows(mysql), mysql_warning_count(mysql)};
  const std::unique_ptr<MYSQL_RES, decltype(&mysql_free_result)> result(mysql_store_result(mysql),
                                                                        mysql_free_result);
  if (!result) wire.fail();
  const std::span fields(mysql_fetch_fields(result.get()), mysql_num_fields(result.get()));
  while (char* const* const cells = mysql_fetch_row(result.get())) {
    const unsigned long* const sizes = mysql_fetch_lengths(result.get());
    TextRow& row = rows.emplace_back();
    for (size_t i = 0; i < fields.size(); ++i)
      row.add(fields[i].name,
              cells[i] == nullptr ? std::nullopt : std::optional(std::string(cells[i], sizes[i])));
  }
  return {rows.size(), mysql_warning_count(mysql)};
}

/// The servers that have just let a KILL time out, so that their other sessions need not each wait as well.
class SilentServers {
 public:
  bool has(const std::string& server) {
    const std::lock_guard lock(mutex_);
    const auto found = since_.find(server);
    return found != since_.end() && std::chrono::steady_clock::now() - found->second < kUnreachableFor;
  }

  void add(const std::string& server) {
    const std::lock_guard lock(mutex_);
    since_[server] = std::chrono::steady_clock::now();
  }

 private:
  std::mutex mutex_;
  std::map<std::string, std::chrono::steady_clock::time_point> since_;
};

/// Tells whether the session may be waiting for room on a disk. Killed then, or in the queue of commits
/// behind one that is, it would leave half an event in the binlog, and no replica could read past that.
bool killUnlessLogging(Wire& wire, uint64_t id) {
  std::vector<TextRow> sessions;
  // information_schema would need a temporary table, and so a disk with room.
  runText(wire, "SHOW PROCESSLIST", sessions);
  const bool isFull = std::ranges::any_of(
      sessions, [](const TextRow& row) { return row.text("State") == "Waiting for someone to free space"; });
  for (const TextRow& row : sessions) {
    const bool mayWrite = !row.isNull("Info") && !row.text("Info").starts_with("SELECT");
    if (row.text("Id") == std::to_string(id) && mayWrite && (isFull || row.text("State") == "Commit"))
      return isFull;
  }
  runText(wire, fmt::format("KILL {}", id), sessions);
  return false;
}

/// After a restart, or behind a balancer, the session's number may be someone else's.
bool killSession(const Endpoint& endpoint, const SessionFacts& session) {
  static SilentServers silent;
  if (silent.has(session.serverRun)) return false;
  const Cancellation patience(kKillPatience);
  try {
    Wire wire(endpoint, patience);
    std::vector<TextRow> rows;
    runText(wire, fmt::format("SELECT {} LIMIT 1", kServerRun), rows);
    return rows.at(0).first() == session.serverRun && killUnlessLogging(wire, session.connectionId);
  } catch (const Error&) {
    // The server ends the session itself once it notices the closed socket.
    if (patience.requested()) silent.add(session.serverRun);
    return false;
  }
}

}  // namespace

Connection::Connection(const Endpoint& endpoint, const Cancellation& cancellation)
    : wire_(std::make_unique<Wire>(endpoint, cancellation)), lockWait_(inWholeSeconds(usualLockWait())) {
  fixSession();
  wire_->onAbandon([this] { return killSession(wire_->endpoint(), facts_); });
}

Connection::~Connection() = default;

void Connection::fixSession() {
  MYSQL* const mysql = wire_->handle();
  if (mariadb_connection(mysql) == 0) {
    throw Error(ErrorKind::Usage, fmt::format("{} is not MariaDB, and its version {} is not supported",
                                              endpoint().describe(), mysql_get_server_info(mysql)));
  }
  const auto version = static_cast<int>(mysql_get_server_version(mysql));
  execute(fmt::format("{}, {}, {} = 'REPEATABLE-READ'", kSettings, lockWaitSettings(lockWait_),
                      version < 11'01'01 ? "tx_isolation" : "transaction_isolation"));
  const TextRow row = queryRow(fmt::format(
      "SELECT DATABASE() AS db, CONNECTION_ID() AS id, {} AS run, @@max_allowed_packet AS packet, "
      "@@lower_case_table_names AS folds",
      kServerRun));
  facts_ = {.version = fmt::format("MariaDB {}.{}.{}", version / 10'000, version / 100 % 100, version % 100),
            .versionNumber = version,
            .database = row.text("db"),
            .connectionId = static_cast<uint64_t>(row.number("id")),
            .serverRun = row.text("run"),
            .maxPacketBytes = static_cast<uint64_t>(row.number("packet")),
            .foldsTableNames = row.flag("folds"),
            .encrypted = mysql_get_ssl_cipher(mysql) != nullptr};
}

const Endpoint& Connection::endpoint() const {
  return wire_->endpoint();
}

Outcome Connection::run(std::string_view sql, const Parameters& parameters, std::vector<TextRow>& rows) {
  if (parameters.empty()) return runText(*wire_, sql, rows);
  Statement statement(*wire_, sql, parameters);
  rows = statement.textRows();
  return statement.outcome();
}

Outcome Connection::execute(std::string_view sql, const Parameters& parameters) {
  std::vector<TextRow> rows;
  return run(sql, parameters, rows);
}

std::vector<TextRow> Connection::query(std::string_view sql, const Parameters& parameters) {
  std::vector<TextRow> rows;
  run(sql, parameters, rows);
  return rows;
}

TextRow Connection::queryRow(std::string_view sql, const Parameters& parameters) {
  std::vector<TextRow> rows = query(sql, parameters);
  if (rows.size() != 1)
    throw Error(ErrorKind::Failed, fmt::format("MariaDB answered with {} rows instead of one", rows.size()));
  return std::move(rows[0]);
}

Outcome Connection::loadData(std::string_view sql, std::string_view data) {
  const auto withdraw = [](Wire* wire) { wire->offerFile(std::nullopt); };
  const std::unique_ptr<Wire, decltype(withdraw)> offer(wire_.get(), withdraw);
  wire_->offerFile(data);
  return execute(sql);
}

const Charset& Connection::charset(const std::string& name) {
  std::unique_ptr<Charset>& known = charsets_[name];
  if (known) return *known;
  if (Charset::isUnicode(name)) return *(known = std::make_unique<Charset>(name));
  const TextRow row = queryRow(
      fmt::format(
          "SELECT CAST(t AS BINARY) AS `stored`, CAST(CONVERT(t USING utf8mb4) AS BINARY) AS restored "
          "FROM (SELECT CONVERT(? USING {}) AS t) AS converted",
          quoteName(name)),
      {Charset::repertoire()});
  return *(known = std::make_unique<Charset>(name, row.text("stored"), row.text("restored")));
}

void Connection::setCancellation(const Cancellation& cancellation) {
  wire_->setCancellation(cancellation);
}

void Connection::setTimeout(milliseconds silence) {
  wire_->setTimeout(silence);
}

void Connection::setLockWait(milliseconds wait) {
  if (inWholeSeconds(wait) == lockWait_) return;
  execute("SET " + lockWaitSettings(inWholeSeconds(wait)));
  lockWait_ = inWholeSeconds(wait);
}

bool Connection::isOpen() const {
  return wire_->isOpen();
}

bool Connection::inTransaction() const {
  return (wire_->handle()->server_status & SERVER_STATUS_IN_TRANS) != 0;
}

bool Connection::isSwollen() const {
  return wire_->handle()->net.max_packet > kLargestIdleBuffer;
}

}  // namespace waybill::mariadb
