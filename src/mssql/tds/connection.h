#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/cancellation.h"
#include "core/endpoint.h"
#include "mssql/tds/parameter.h"
#include "mssql/tds/row_block.h"

namespace waybill::tds {

struct ServerInfo {
  std::string version;  ///< From LOGINACK, such as `16.0.4135`.
  std::string database;
  Collation collation{};
  bool encrypted = false;
  bool strict = false;  ///< TDS 8.0.
  bool utf8 = false;    ///< The server acknowledged UTF-8 support.
  uint32_t packetSize = 0;
};

/// What a request left behind besides rows.
struct Completion {
  std::optional<uint64_t> rowCount;  ///< From the last DONE token that carried a count.
  std::optional<int32_t> returnStatus;
  size_t resultSets = 0;
};

using RowHandler = std::function<void(const RowBlock&)>;

enum class BulkEnd {
  Whole,
  /// The DONE is cut off where its first packet ends. Babelfish reads no further, and takes another packet
  /// for a new request.
  WithinItsPacket,
};

/// One logged-in TDS 7.4 or 8.0 session, used by one thread at a time.
///
/// A request reads its whole reply before it returns or throws:
/// - ServerError carries the reply's first error. The session stays usable, unless the error is severe
///   (20 or more), cut the request short, or refused the rows of a bulk load: see `isOpen()`.
/// - A lost connection or a silent server is ErrorKind::Transient, a malformed reply ErrorKind::Failed
///   and cancellation ErrorKind::Interrupted. After these, and after an exception from a RowHandler,
///   the server is told to stop, the socket is closed and `isOpen()` is false.
class Connection {
 public:
  /// Resolves a named instance, connects, logs in and follows a redirect.
  /// `cancellation` must outlive the connection, or its replacement.
  Connection(const Endpoint& endpoint, const Cancellation& cancellation);
  ~Connection();
  Connection(const Connection&) = delete;
  Connection& operator=(const Connection&) = delete;

  /// Sends a SQL batch, or calls sp_executesql if there are parameters.
  Completion execute(std::string_view sql, std::span<const Parameter> parameters = {},
                     const RowHandler& onRows = {});

  /// Runs a batch and gives the columns of its first result set.
  std::vector<ColumnInfo> describe(std::string_view sql);
  /// As `execute`, and gives the columns of the first result set, if there is one.
  std::optional<std::vector<ColumnInfo>> describeIfAny(std::string_view sql,
                                                       std::span<const Parameter> parameters);

  /// Runs the INSERT BULK `statement`, then sends COLMETADATA for `columns`, `rows` (whole ROW tokens)
  /// and a 13-byte DONE. Returns the count in the server's reply.
  uint64_t bulkLoad(std::string_view statement, std::span<const ColumnInfo> columns, std::string_view rows,
                    BulkEnd end = BulkEnd::Whole);

  const ServerInfo& server() const;
  bool isOpen() const;
  /// Whether it was closed because the server or the network failed, and not by our own choice.
  bool wasLost() const;
  /// The descriptor of the open transaction, or 0. Babelfish announces none for BEGIN TRANSACTION.
  uint64_t transaction() const;
  /// How long the server may stay silent. Starts as the endpoint's `timeout`.
  void setTimeout(std::chrono::milliseconds timeout);
  /// A later row whose bytes on the wire are more than that fails its request.
  void setMaxRowBytes(size_t bytes);
  void setCancellation(const Cancellation& cancellation);

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace waybill::tds
