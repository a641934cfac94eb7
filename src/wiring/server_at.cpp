#include "wiring/server_at.h"

#include "wiring/databases.h"

namespace waybill {

std::unique_ptr<Server> serverAt(const Endpoint& endpoint) {
  if (endpoint.kind == Database::ClickHouse) return clickhouse::makeServer(endpoint);
  if (endpoint.kind == Database::SqlServer) return mssql::makeServer(endpoint);
  return mariadb::makeServer(endpoint);
}

}  // namespace waybill
