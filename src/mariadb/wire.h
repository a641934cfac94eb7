#pragma once

#include <mysql.h>

#include <chrono>
#include <functional>
#include <memory>
#include <optional>
#include <string_view>

#include "core/cancellation.h"
#include "core/endpoint.h"
#include "mariadb/server_error.h"

namespace waybill::mariadb {

/// The client library's handle, logged in. We do its waiting for it, so that every wait heeds a time-out and
/// a cancellation.
class Wire {
 public:
  Wire(Endpoint endpoint, const Cancellation& cancellation);
  ~Wire();
  Wire(const Wire&) = delete;
  Wire& operator=(const Wire&) = delete;

  const Endpoint& endpoint() const { return endpoint_; }
  bool isOpen() const;

  /// Also makes this thread's waits ours, so ask again after the thread has used another Wire.
  MYSQL* handle();
  /// Throws unless a statement may be sent.
  void checkReady() const;
  /// Throws what made the last call on the handle fail.
  [[noreturn]] void fail();
  [[noreturn]] void fail(unsigned number, std::string_view message);
  /// Ends the session in the middle of a statement.
  void abandon() noexcept;

  void setCancellation(const Cancellation& cancellation) { cancellation_ = &cancellation; }
  void setTimeout(std::chrono::milliseconds silence) { silence_ = silence; }
  /// `stop` ends the session from outside, since a server does not notice a closed socket while it works.
  /// It tells whether the session was waiting for room on a disk, and must not throw.
  void onAbandon(std::function<bool()> stop) { stop_ = std::move(stop); }
  /// While set, waits last until much has arrived, or for a moment longer than they need to.
  void setStreaming(bool streaming) { streaming_ = streaming; }
  /// What the server gets if it asks for a local file. While unset it gets an error.
  void offerFile(std::optional<std::string_view> content) { file_ = content; }

 private:
  struct Close {
    void operator()(MYSQL* mysql) const { mysql_close(mysql); }
  };

  bool logIn(Tls tls);
  void setOptions(Tls tls);
  void serveFilesFromMemory();
  static int waitForActive(my_socket socket, my_bool toRead, int libraryTimeout);
  bool wait(int socket, bool toRead);

  const Endpoint endpoint_;
  const Cancellation* cancellation_;
  std::chrono::milliseconds silence_;
  std::function<bool()> stop_;
  std::optional<std::string_view> file_;
  std::optional<Error> gaveUp_;  ///< Why a wait failed, which the library cannot pass on.
  bool loggedIn_ = false;
  bool ended_ = false;
  bool waitedForRoom_ = false;
  bool streaming_ = false;
  std::unique_ptr<MYSQL, Close> mysql_;
};

}  // namespace waybill::mariadb
