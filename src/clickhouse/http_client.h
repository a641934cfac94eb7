#pragma once

#include <map>
#include <memory>
#include <span>
#include <string>

#include "clickhouse/byte_stream.h"
#include "clickhouse/sql.h"
#include "core/cancellation.h"
#include "core/endpoint.h"
#include "core/error.h"

namespace waybill::clickhouse {

/// The server's own refusal of a query.
class ServerError : public Error {
 public:
  ServerError(ErrorKind kind, const std::string& message, int code) : Error(kind, message), code_(code) {}
  /// As in `system.errors`.
  int code() const { return code_; }
  bool deniesAccess() const { return code_ == 497; }

 private:
  int code_;
};

class HttpTransfer;

/// The HTTP interface of one server, over a connection that is kept between queries. One thread.
class HttpClient {
 public:
  explicit HttpClient(Endpoint endpoint);

  const Endpoint& endpoint() const { return endpoint_; }
  /// Sent with every later query, on top of the endpoint's own.
  void addSettings(const Settings& settings);
  void forgetSettings() { added_.clear(); }

  /// Gives the body of a successful reply, and throws the server's message for any other. The body is
  /// read from the socket only as it is asked for. The client and `cancellation` must outlive it.
  /// If a kept connection turns out to be lost, the query is sent again.
  std::unique_ptr<ByteStream> send(const Query& query, const Cancellation& cancellation);
  /// Sends a statement, and any data for it, at most once. Gives the number of rows that it wrote.
  uint64_t execute(Query statement, std::span<const std::string_view> data, const Cancellation& cancellation);

 private:
  struct Cleanup {
    void operator()(void* multi) const;
  };

  std::string urlFor(const Query& query) const;
  bool wantsCompression() const;
  std::unique_ptr<ByteStream> bodyOfSuccess(std::unique_ptr<HttpTransfer> transfer) const;

  Endpoint endpoint_;
  Settings added_;
  std::unique_ptr<void, Cleanup> multi_;
};

/// The server's own error message in `body`, if there is one; otherwise empty.
std::string findServerMessage(std::string_view body);

}  // namespace waybill::clickhouse
