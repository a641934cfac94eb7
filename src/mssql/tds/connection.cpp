#include "mssql/tds/connection.h"

#include <fmt/core.h>

#include "mssql/tds/login.h"
#include "mssql/tds/metadata.h"
#include "mssql/tds/requests.h"
#include "mssql/tds/tokens.h"
#include "mssql/tds/wire_error.h"

namespace waybill::tds {
namespace {

/// Optional to SQL Server, but Babelfish drops the last rows without it.
constexpr std::array<char, 13> kBulkDone{static_cast<char>(Token::Done)};

}  // namespace

class Connection::State {
 public:
  State(const Endpoint& endpoint, const Cancellation& cancellation)
      : name_(endpoint.describe()), session_(logIn(endpoint, cancellation)) {}

  const std::string& name() const { return name_; }
  const SessionState& session() const { return session_.state; }
  void setMaxRowBytes(size_t bytes) { session_.state.maxRowBytes = bytes; }
  /// Null once closed.
  Socket* socket() const { return session_.channel ? &session_.channel->socket() : nullptr; }

  bool wasLost() const { return lost_; }

  Reply run(std::string_view sql, std::span<const Parameter> parameters = {}, const RowHandler& onRows = {}) {
    const uint64_t transaction = session().transaction;
    if (parameters.empty()) return request(PacketType::SqlBatch, {batchRequest(sql, transaction)}, onRows);
    const std::string call = executeSqlRequest(sql, parameters, transaction, session().server.collation);
    return request(PacketType::Rpc, {call}, onRows);
  }

  /// Returns only a reply without errors.
  Reply request(PacketType type, Pieces message, const RowHandler& onRows = {}) {
    if (!session_.channel) throw Error(ErrorKind::Transient, name_ + ": the connection is closed");
    Reply reply;
    try {
      reply = exchange(*session_.channel, type, message, onRows);
    } catch (const WireError& error) {
      lost_ = true;
      abandon();
      throw Error(error.kind(), fmt::format("{}: {}", name_, error.what()));
    } catch (...) {
      abandon();
      throw;
    }
    lost_ = reply.errors.fatal();
    // After refusing rows, Babelfish misreads the session's next bulk message and answers each packet of it.
    if (lost_ || (type == PacketType::BulkLoad && !reply.errors.empty())) close();
    if (!reply.errors.empty()) throw reply.errors.toError(name_);
    return reply;
  }

 private:
  Reply exchange(Channel& channel, PacketType type, Pieces message, const RowHandler& onRows) {
    channel.setPacketSize(session().server.packetSize);
    const bool sentWhole = channel.send(type, message);
    Reply reply = readReply(channel.nextMessage(), session_.state, onRows);
    if (!sentWhole) {
      if (reply.errors.empty()) throw WireError::malformed("it reports success before the request's end");
      reply.errors.markFatal();
    }
    return reply;
  }

  void abandon() noexcept {
    session_.channel->withdrawRequest();
    close();
  }

  /// The server rolls back what was open.
  void close() noexcept {
    session_.channel.reset();
    session_.state.transaction = 0;
  }

  std::string name_;
  Session session_;
  bool lost_ = false;
};

Connection::Connection(const Endpoint& endpoint, const Cancellation& cancellation)
    : state_(std::make_unique<State>(endpoint, cancellation)) {}

Connection::~Connection() = default;

Completion Connection::execute(std::string_view sql, std::span<const Parameter> parameters,
                               const RowHandler& onRows) {
  return state_->run(sql, parameters, onRows).completion;
}

std::vector<ColumnInfo> Connection::describe(std::string_view sql) {
  std::optional<std::vector<ColumnInfo>> columns = describeIfAny(sql, {});
  if (!columns) throw Error(ErrorKind::Failed, state_->name() + ": the query gave no result set");
  return std::move(*columns);
}

std::optional<std::vector<ColumnInfo>> Connection::describeIfAny(std::string_view sql,
                                                                 std::span<const Parameter> parameters) {
  return state_->run(sql, parameters).firstColumns;
}

uint64_t Connection::bulkLoad(std::string_view statement, std::span<const ColumnInfo> columns,
                              std::string_view rows, BulkEnd end) {
  // Whatever can be refused here is refused before the server starts to wait for rows.
  const std::string metadata = bulkMetadata(columns);
  state_->run(statement);
  std::string_view done(kBulkDone.data(), kBulkDone.size());
  if (end == BulkEnd::WithinItsPacket) {
    const size_t payload = server().packetSize - kPacketHeaderSize;
    done = done.substr(0, payload - (metadata.size() + rows.size()) % payload);
  }
  return state_->request(PacketType::BulkLoad, {metadata, rows, done}).completion.rowCount.value_or(0);
}

const ServerInfo& Connection::server() const {
  return state_->session().server;
}

bool Connection::isOpen() const {
  return state_->socket() != nullptr;
}

bool Connection::wasLost() const {
  return state_->wasLost();
}

uint64_t Connection::transaction() const {
  return state_->session().transaction;
}

void Connection::setTimeout(std::chrono::milliseconds timeout) {
  if (Socket* socket = state_->socket()) socket->setTimeout(timeout);
}

void Connection::setMaxRowBytes(size_t bytes) {
  state_->setMaxRowBytes(bytes);
}

void Connection::setCancellation(const Cancellation& cancellation) {
  if (Socket* socket = state_->socket()) socket->setCancellation(cancellation);
}

}  // namespace waybill::tds
