#include "core/endpoint.h"

#include <arpa/inet.h>
#include <strings.h>

namespace waybill {

bool Endpoint::isLoopback() const {
  in_addr v4{};
  in6_addr v6{};
  if (inet_pton(AF_INET, host.c_str(), &v4) == 1) return ntohl(v4.s_addr) >> 24 == IN_LOOPBACKNET;
  if (inet_pton(AF_INET6, host.c_str(), &v6) == 1) return IN6_IS_ADDR_LOOPBACK(&v6);
  return strcasecmp(host.c_str(), "localhost") == 0;
}

std::string Endpoint::hostInUrl() const {
  return host.find(':') == std::string::npos ? host : "[" + host + "]";
}

std::string Endpoint::describe() const {
  std::string url = kind == Database::ClickHouse  ? "clickhouse://"
                    : kind == Database::SqlServer ? "mssql://"
                                                  : "mariadb://";
  url += hostInUrl();
  if (!instance.empty()) url += "\\" + instance;
  if (port) url += ":" + std::to_string(*port);
  if (!database.empty()) url += "/" + database;
  return url;
}

}  // namespace waybill
