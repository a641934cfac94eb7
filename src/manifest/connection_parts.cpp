#include "manifest/connection_parts.h"

#include <fmt/core.h>

#include "manifest/address.h"
#include "manifest/choices.h"
#include "manifest/connection_options.h"
#include "manifest/text.h"

namespace waybill::manifest {
namespace {

constexpr uint16_t kSqlServerPort = 1433;
constexpr uint16_t kMariaDbPort = 3306;
constexpr uint16_t kHttpPort = 8123;
constexpr uint16_t kHttpsPort = 8443;
constexpr uint16_t kNativePort = 9000;
constexpr uint16_t kNativeTlsPort = 9440;

/// Airflow and SQLAlchemy add a driver, as in `mssql+pyodbc`.
std::optional<Database> databaseOfScheme(std::string_view scheme, std::optional<Database> assumed,
                                         Problems& problems) {
  const std::string name = squash(scheme.substr(0, scheme.find('+')));
  if (const std::optional<Database> named = databaseNamed(name)) return named;
  if (!name.empty() && name != "generic") {
    problems.add(fmt::format("unknown kind of database {}; use {}", show(scheme), kSchemes));
  } else if (assumed) {
    return assumed;
  } else {
    problems.add(
        "the connection does not name its database; set DPONE_CONN_<ID>_TYPE to clickhouse, mssql or "
        "mariadb");
  }
  return std::nullopt;
}

void readAddress(const ConnectionParts& parts, Endpoint& endpoint, Problems& problems) {
  if (const std::optional<Address> address = parseAddress(parts.address)) {
    endpoint.host = address->host;
    endpoint.instance = address->instance;
    endpoint.port = address->port;
  } else {
    problems.add("the host must be a name or an address, such as db.example, db.example:1433 or [::1]");
  }
  if (parts.port.empty()) return;
  const std::optional<uint16_t> port = parsePort(parts.port);
  if (!port) {
    problems.add("the port must be a number from 1 to 65535");
  } else if (endpoint.port && endpoint.port != port) {
    problems.add("the host names one port and the port field another; keep one");
  }
  endpoint.port = port;
}

void completeClickHouse(Endpoint& endpoint, std::optional<Tls> tls, Problems& problems) {
  const bool plain = endpoint.isLoopback() && endpoint.port != kHttpsPort;
  endpoint.tls = tls.value_or(plain ? Tls::Off : Tls::Verify);
  if (!endpoint.port) endpoint.port = endpoint.tls == Tls::Off ? kHttpPort : kHttpsPort;
  if (endpoint.user.empty()) endpoint.user = "default";
  if (const uint16_t port = *endpoint.port; port == kNativePort || port == kNativeTlsPort) {
    problems.add(
        fmt::format("port {} is ClickHouse's native protocol; waybill needs the HTTP port, usually {}", port,
                    port == kNativePort ? "8123 (8443 with TLS)" : "8443 (8123 without TLS)"));
  }
}

void completeSqlServer(Endpoint& endpoint, std::optional<Tls> tls, Problems& problems) {
  endpoint.tls = tls.value_or(endpoint.isLoopback() ? Tls::IfRequired : Tls::Verify);
  if (!endpoint.port && endpoint.instance.empty()) endpoint.port = kSqlServerPort;
  if (!endpoint.accessToken.empty() && !endpoint.password.empty()) {
    problems.add("give a password or an access_token, not both");
  }
  if (endpoint.accessToken.empty() && endpoint.user.empty()) {
    problems.add("SQL Server needs a user and password, or an access_token");
  }
}

void completeMariaDb(Endpoint& endpoint, std::optional<Tls> tls, Problems& problems) {
  endpoint.tls = tls.value_or(endpoint.isLoopback() ? Tls::IfRequired : Tls::Verify);
  if (!endpoint.port) endpoint.port = kMariaDbPort;
  if (endpoint.user.empty()) problems.add("MariaDB needs a user; write user:password@ before the host");
}

}  // namespace

Endpoint buildEndpoint(const ConnectionParts& parts, std::optional<Database> assumed, Problems& problems) {
  Endpoint endpoint;
  const std::optional<Database> kind = databaseOfScheme(parts.scheme, assumed, problems);
  if (!kind) return endpoint;
  endpoint.kind = *kind;
  endpoint.database = parts.database;
  endpoint.user = parts.user;
  endpoint.password = parts.password;
  readAddress(parts, endpoint, problems);
  const std::optional<Tls> tls = applyOptions(parts.scheme, parts.options, endpoint, problems);
  if (endpoint.kind != Database::SqlServer && !endpoint.instance.empty())
    problems.add("only SQL Server has named instances");
  switch (endpoint.kind) {
    case Database::ClickHouse: completeClickHouse(endpoint, tls, problems); break;
    case Database::SqlServer: completeSqlServer(endpoint, tls, problems); break;
    case Database::MariaDb: completeMariaDb(endpoint, tls, problems); break;
  }
  return endpoint;
}

}  // namespace waybill::manifest
