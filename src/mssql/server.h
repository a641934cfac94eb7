#pragma once

#include <memory>

#include "core/endpoint.h"
#include "ports/server.h"

namespace waybill::mssql {

std::unique_ptr<Server> makeServer(const Endpoint& endpoint);

}  // namespace waybill::mssql
