#include "cli/wiring.h"

#include "clickhouse/server.h"
#include "mariadb/server.h"
#include "mssql/server.h"

namespace waybill::cli {

std::unique_ptr<Server> serverAt(const Endpoint& endpoint) {
  if (endpoint.kind == Database::ClickHouse) return clickhouse::makeServer(endpoint);
  if (endpoint.kind == Database::SqlServer) return mssql::makeServer(endpoint);
  return mariadb::makeServer(endpoint);
}

}  // namespace waybill::cli
