#pragma once

#include <memory>

#include "core/endpoint.h"
#include "ports/server.h"

// Each joins one database's sources, sinks and change streams, which are layers of their own, into a Server.

namespace waybill::clickhouse {
std::unique_ptr<Server> makeServer(const Endpoint& endpoint);
}

namespace waybill::mariadb {
std::unique_ptr<Server> makeServer(const Endpoint& endpoint);
}

namespace waybill::mssql {
std::unique_ptr<Server> makeServer(const Endpoint& endpoint);
}
