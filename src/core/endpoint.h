#pragma once

#include <chrono>
#include <cstdint>
#include <map>
#include <optional>
#include <string>

namespace waybill {

/// Text that must not be printed. It cannot be formatted, so a leak takes a deliberate `reveal()`.
class Secret {
 public:
  Secret() = default;
  explicit Secret(std::string text) : text_(std::move(text)) {}
  const std::string& reveal() const { return text_; }
  bool empty() const { return text_.empty(); }

 private:
  std::string text_;
};

enum class Database { ClickHouse, SqlServer, MariaDb };

enum class Tls {
  Off,         ///< No encryption. Refused if the server insists on it.
  IfRequired,  ///< The loopback default: no encryption, or unchecked encryption if the server insists.
  NoVerify,    ///< Encrypted; any certificate is accepted.
  Verify,      ///< Encrypted; the certificate chain and host name are checked.
  Strict,      ///< As Verify, with TLS before any other byte (TDS 8.0).
};

/// Where a server is and how to log in, with every default resolved.
struct Endpoint {
  Database kind = Database::ClickHouse;
  std::string host;  ///< A name or an address, without brackets.
  /// Unset only for a named SQL Server instance, whose port the SQL Server Browser tells.
  std::optional<uint16_t> port;
  std::string instance;
  uint16_t browserPort = 1434;
  std::string database;  ///< Empty: the login's default.
  std::string user;
  Secret password;
  Secret accessToken;  ///< A Microsoft Entra token, used instead of user and password.
  Tls tls = Tls::Verify;
  std::string caFile;           ///< Empty: the system's trust store.
  std::string certificateHost;  ///< The name to expect in the certificate. Empty: `host`.
  std::chrono::milliseconds connectTimeout{15'000};
  /// How long the server may stay silent while we wait for it.
  std::chrono::milliseconds timeout{300'000};
  std::map<std::string, std::string> settings;  ///< ClickHouse settings, sent with every query.

  bool isLoopback() const;
  /// `host` as it stands in a URL, where an IPv6 address has brackets.
  std::string hostInUrl() const;
  /// The URL without credentials or options, such as `mssql://db.example:1433/sales`.
  std::string describe() const;
};

}  // namespace waybill
