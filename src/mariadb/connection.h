#pragma once

#include <chrono>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "core/cancellation.h"
#include "core/endpoint.h"
#include "core/text_row.h"
#include "mariadb/server_error.h"

namespace waybill::mariadb {

class Charset;
class Wire;

/// The value of one `?`: NULL, a number, or UTF-8 text.
using Parameter = std::variant<std::nullopt_t, int64_t, std::string>;
using Parameters = std::vector<Parameter>;

struct Outcome {
  uint64_t rows = 0;      ///< Inserted, deleted, or matched by an UPDATE even if it left them as they were.
  uint32_t warnings = 0;  ///< Notes included.
};

/// What a session learns as it logs in.
struct SessionFacts {
  std::string version;    ///< Such as `MariaDB 10.11.19`.
  int versionNumber = 0;  ///< Such as 101119.
  std::string database;   ///< Empty if the URL names none.
  uint64_t connectionId = 0;
  std::string serverRun;  ///< Differs between servers, and after a restart.
  uint64_t maxPacketBytes = 0;
  bool foldsTableNames = false;  ///< `lower_case_table_names` is not 0.
  bool encrypted = false;
};

/// A session over TCP whose settings do not depend on the server's: utf8mb4, UTC, autocommit, REPEATABLE
/// READ, no limit on rows or time, and the sql_mode STRICT_ALL_TABLES, ALLOW_INVALID_DATES,
/// NO_AUTO_VALUE_ON_ZERO, NO_ENGINE_SUBSTITUTION. One statement per call, and one thread at a time.
///
/// A refusal is a ServerError. Silence beyond the time-out is ErrorKind::Transient and a cancellation
/// ErrorKind::Interrupted; both kill the session on the server, as far as it can be reached.
class Connection {
 public:
  /// `cancellation` must outlive its use by this connection.
  Connection(const Endpoint& endpoint, const Cancellation& cancellation);
  ~Connection();
  Connection(const Connection&) = delete;
  Connection& operator=(const Connection&) = delete;

  const SessionFacts& facts() const { return facts_; }
  const Endpoint& endpoint() const;

  Outcome execute(std::string_view sql, const Parameters& parameters = {});
  std::vector<TextRow> query(std::string_view sql, const Parameters& parameters = {});
  /// Throws unless there is exactly one row.
  TextRow queryRow(std::string_view sql, const Parameters& parameters = {});
  /// Runs a `LOAD DATA LOCAL INFILE`, whose file is `data` whatever its name. No other call sends any.
  Outcome loadData(std::string_view sql, std::string_view data);
  /// The first 64 of the last statement, with the columns Level, Code and Message.
  std::vector<TextRow> warnings() { return query("SHOW WARNINGS"); }

  /// How the server maps a character set to Unicode. It is asked once. Lives as long as the connection.
  const Charset& charset(const std::string& name);

  void setCancellation(const Cancellation& cancellation);
  /// How long the server may stay silent. At first the endpoint's time-out.
  void setTimeout(std::chrono::milliseconds silence);
  /// How long statements wait for a table or a row, rounded up to seconds. At first `usualLockWait`.
  void setLockWait(std::chrono::milliseconds wait);
  /// Short enough for the server's own answer to come before we take it for silent.
  std::chrono::milliseconds usualLockWait() const { return endpoint().timeout / 2; }

  /// False once the session is known to have ended. Costs no round trip.
  bool isOpen() const;
  bool inTransaction() const;
  /// Whether a large row has left it with more memory than an idle connection should hold.
  bool isSwollen() const;

  /// For code that speaks to the client library itself.
  Wire& wire() { return *wire_; }

 private:
  void fixSession();
  Outcome run(std::string_view sql, const Parameters& parameters, std::vector<TextRow>& rows);

  std::unique_ptr<Wire> wire_;
  SessionFacts facts_;
  std::chrono::seconds lockWait_;
  std::map<std::string, std::unique_ptr<Charset>> charsets_;
};

}  // namespace waybill::mariadb
