#include "mariadb/wire.h"

#include <errmsg.h>
#include <fcntl.h>
#include <fmt/core.h>
#include <mysqld_error.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/socket.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <utility>

namespace waybill::mariadb {
namespace {

using std::chrono::milliseconds;

constexpr uint16_t kDefaultPort = 3306;
constexpr unsigned kInsecureTransportRefused = 3159;
constexpr size_t kLargestPacket = size_t{1} << 30;
/// The ways to log in that never send the password itself.
constexpr const char* kHashedLogins =
    "mysql_native_password,client_ed25519,parsec,caching_sha2_password,sha256_password";

/// A wake-up costs more than copying a packet, so a streaming reader sleeps until this much has arrived.
constexpr int kStreamingBytes = 256 * 1024;
constexpr milliseconds kStreamingPatience{4};
constexpr int kKeepAliveIdleSeconds = 30;
constexpr int kKeepAliveIntervalSeconds = 10;
constexpr std::string_view kMakeRoom = "; make room on the server's disk, then run the same command";

/// The library's callback for waits has no argument of ours.
thread_local Wire* active = nullptr;

bool isReady(int socket, bool toRead, milliseconds patience) {
  pollfd watched{.fd = socket, .events = static_cast<short>(toRead ? POLLIN : POLLOUT)};
  return poll(&watched, 1, static_cast<int>(patience.count())) > 0;
}

/// Every option here is an optimisation, so a refusal is not an error.
void setSocketOption(int socket, int level, int option, int value) {
  setsockopt(socket, level, option, &value, sizeof value);
}

/// The library leaves its socket blocking, and TLS would then wait without us.
void stopBlocking(int socket) {
  fcntl(socket, F_SETFL, fcntl(socket, F_GETFL) | O_NONBLOCK);
}

std::string_view adviceOnLogin(unsigned number, std::string_view message) {
  if (number == CR_CONNECTION_ERROR) return "; check the host and the port, and that the server is running";
  if (number == kInsecureTransportRefused) return "; use `?tls=verify`";
  if (number == CR_PLUGIN_NOT_ALLOWED)
    return "; this login would send the password as it is, so use `?tls=verify`";
  if (number != CR_SSL_CONNECTION_ERROR) return "";
  if (message.find("does not support") != std::string_view::npos)
    return "; turn TLS on in the server, or use `?tls=off` to connect without encryption";
  return "; the certificate must name this host and be trusted: give its authority with `?ca=FILE`, or use "
         "`?tls=no-verify` to encrypt without checking it";
}

/// InnoDB calls a table full when its file cannot grow.
std::string_view adviceOnSpace(unsigned number, std::string_view message) {
  const bool isFull = number == ER_RECORD_FILE_FULL || number == ER_DISK_FULL ||
                      message.find("No space left on device") != std::string_view::npos;
  return isFull ? kMakeRoom : "";
}

/// A server that cannot write its binlog gives no error, but waits for room.
std::string_view adviceOnSilence(bool loggedIn) {
  return loggedIn ? "if it needs longer, raise `?timeout`, and if the disk of its binlog is full, make room"
                  : "if it needs longer, raise `?connect_timeout`";
}

}  // namespace

Wire::Wire(Endpoint endpoint, const Cancellation& cancellation)
    : endpoint_(std::move(endpoint)), cancellation_(&cancellation), silence_(endpoint_.connectTimeout) {
  [[maybe_unused]] static const int kInitialised = mysql_library_init(0, nullptr, nullptr);
  if (endpoint_.tls == Tls::Strict || !endpoint_.certificateHost.empty()) {
    throw Error(ErrorKind::Usage,
                fmt::format("{}: MariaDB has no strict TLS and no other name for the certificate; use "
                            "`?tls=verify`, and the host name that the certificate has",
                            endpoint_.describe()));
  }
  cancellation.check();
  if (!logIn(endpoint_.tls == Tls::IfRequired ? Tls::Off : endpoint_.tls)) {
    // An account that requires TLS is refused like a wrong password.
    const unsigned number = mysql_errno(mysql_.get());
    const bool mayWantTls = number == ER_ACCESS_DENIED_ERROR || number == kInsecureTransportRefused ||
                            number == CR_PLUGIN_NOT_ALLOWED;
    const bool offersTls = (mysql_->server_capabilities & CLIENT_SSL) != 0;
    if (endpoint_.tls != Tls::IfRequired || !mayWantTls || !offersTls || !logIn(Tls::NoVerify)) fail();
  }
  loggedIn_ = true;
  silence_ = endpoint_.timeout;
  const int socket = mysql_get_socket(mysql_.get());
  stopBlocking(socket);
  setSocketOption(socket, IPPROTO_TCP, TCP_KEEPIDLE, kKeepAliveIdleSeconds);
  setSocketOption(socket, IPPROTO_TCP, TCP_KEEPINTVL, kKeepAliveIntervalSeconds);
}

Wire::~Wire() {
  ended_ = true;
  handle();
  mysql_.reset();
}

bool Wire::logIn(Tls tls) {
  mysql_.reset(mysql_init(nullptr));
  if (!mysql_) throw std::bad_alloc();
  setOptions(tls);
  serveFilesFromMemory();
  const char* const database = endpoint_.database.empty() ? nullptr : endpoint_.database.c_str();
  if (mysql_real_connect(handle(), endpoint_.host.c_str(), endpoint_.user.c_str(),
                         endpoint_.password.reveal().c_str(), database, endpoint_.port.value_or(kDefaultPort),
                         nullptr, CLIENT_FOUND_ROWS) == nullptr) {
    return false;
  }
  if (tls != Tls::Off && mysql_get_ssl_cipher(mysql_.get()) == nullptr)
    fail(CR_SSL_CONNECTION_ERROR, "the server does not support TLS");
  return true;
}

void Wire::setOptions(Tls tls) {
  const auto set = [&](mysql_option option, auto* value) {
    if (mysql_optionsv(mysql_.get(), option, value) != 0) fail();
  };
  const unsigned tcp = MYSQL_PROTOCOL_TCP;
  const unsigned localFiles = 1;
  const auto connectSeconds = static_cast<unsigned>(
      std::max<int64_t>(1, std::chrono::ceil<std::chrono::seconds>(endpoint_.connectTimeout).count()));
  const auto verify = static_cast<my_bool>(tls == Tls::Verify);
  const my_bool yes = 1;
  set(MYSQL_OPT_PROTOCOL, &tcp);
  set(MYSQL_OPT_LOCAL_INFILE, &localFiles);
  set(MYSQL_OPT_CONNECT_TIMEOUT, &connectSeconds);
  set(MYSQL_OPT_MAX_ALLOWED_PACKET, &kLargestPacket);
  set(MYSQL_SET_CHARSET_NAME, "utf8mb4");
  set(MARIADB_OPT_IO_WAIT, &waitForActive);
  set(MYSQL_OPT_SSL_VERIFY_SERVER_CERT, &verify);
  mysql_optionsv(mysql_.get(), MYSQL_OPT_CONNECT_ATTR_ADD, "program_name", "waybill");
  if (tls == Tls::Off) return set(MARIADB_OPT_RESTRICTED_AUTH, kHashedLogins);
  set(MYSQL_OPT_SSL_ENFORCE, &yes);
  set(MARIADB_OPT_TLS_VERSION, "TLSv1.2,TLSv1.3");
  // Despite ENFORCE, the library logs in unencrypted to a server without TLS, unless it has something to
  // check. An empty fingerprint counts as that, and matches every certificate.
  if (tls == Tls::NoVerify) set(MARIADB_OPT_TLS_PEER_FP, "");
  if (tls == Tls::Verify && !endpoint_.caFile.empty()) set(MYSQL_OPT_SSL_CA, endpoint_.caFile.c_str());
}

void Wire::serveFilesFromMemory() {
  using File = std::optional<std::string_view>;
  const auto open = [](void** state, const char*, void* file) {
    *state = file;
    return static_cast<File*>(file)->has_value() ? 0 : 1;
  };
  const auto read = [](void* state, char* out, unsigned room) {
    std::string_view& rest = **static_cast<File*>(state);
    const size_t size = rest.copy(out, room);
    rest.remove_prefix(size);
    return static_cast<int>(size);
  };
  const auto close = [](void* state) { static_cast<File*>(state)->reset(); };
  const auto explain = [](void*, char* out, unsigned room) {
    *fmt::format_to_n(out, room - 1, "the server asked for a local file, which is never sent").out = '\0';
    return CR_UNKNOWN_ERROR;
  };
  mysql_set_local_infile_handler(mysql_.get(), open, read, close, explain, &file_);
}

MYSQL* Wire::handle() {
  active = this;
  return mysql_.get();
}

bool Wire::isOpen() const {
  // Between statements, a server sends nothing but its farewell.
  return !ended_ && !isReady(mysql_get_socket(mysql_.get()), true, milliseconds(0));
}

void Wire::checkReady() const {
  cancellation_->check();
  if (ended_) throw ServerError(CR_SERVER_GONE_ERROR, endpoint_.describe() + ": the connection was lost");
}

void Wire::fail() {
  fail(mysql_errno(mysql_.get()), mysql_error(mysql_.get()));
}

void Wire::fail(unsigned number, std::string_view message) {
  if (gaveUp_) throw Error(*gaveUp_);
  if (number == CR_SSL_CONNECTION_ERROR && loggedIn_) number = CR_SERVER_LOST;
  const std::string text =
      fmt::format("{}: {} (error {}){}", endpoint_.describe(), message, number,
                  loggedIn_ ? adviceOnSpace(number, message) : adviceOnLogin(number, message));
  if (ServerError(number, text).endsSession()) ended_ = true;
  throw ServerError(number, text);
}

void Wire::abandon() noexcept {
  if (std::exchange(ended_, true)) return;
  if (stop_) waitedForRoom_ = stop_();
  mariadb_cancel(handle());
}

int Wire::waitForActive(my_socket socket, my_bool toRead, int) {
  if (active->wait(socket, toRead != 0)) return 1;
  errno = ETIMEDOUT;
  return 0;
}

bool Wire::wait(int socket, bool toRead) {
  if (ended_) return false;
  if (!loggedIn_) {
    stopBlocking(socket);
    // The library may have gone on to another address of the host.
    gaveUp_.reset();
  }
  if (streaming_ && toRead) {
    setSocketOption(socket, SOL_SOCKET, SO_RCVLOWAT, kStreamingBytes);
    const bool ready = isReady(socket, true, kStreamingPatience);
    setSocketOption(socket, SOL_SOCKET, SO_RCVLOWAT, 1);
    if (ready) return true;
  }
  const auto start = std::chrono::steady_clock::now();
  while (!isReady(socket, toRead, std::min(silence_, Cancellation::kPollInterval))) {
    if (cancellation_->requested()) {
      gaveUp_.emplace(ErrorKind::Interrupted, "interrupted");
    } else if (std::chrono::duration_cast<milliseconds>(std::chrono::steady_clock::now() - start) >=
               silence_) {
      gaveUp_.emplace(ErrorKind::Transient,
                      fmt::format("{}: the server was silent for {:g} s; {}", endpoint_.describe(),
                                  static_cast<double>(silence_.count()) / 1000, adviceOnSilence(loggedIn_)));
    } else {
      continue;
    }
    if (loggedIn_) abandon();
    if (waitedForRoom_ && !cancellation_->requested()) {
      gaveUp_.emplace(ErrorKind::Failed, fmt::format("{}: the server waits for free space{} a minute later",
                                                     endpoint_.describe(), kMakeRoom));
    }
    return false;
  }
  return true;
}

}  // namespace waybill::mariadb
