#pragma once

#include <memory>

#include "core/endpoint.h"
#include "ports/server.h"

namespace waybill::mariadb {

std::unique_ptr<Server> makeServer(const Endpoint& endpoint);

}  // namespace waybill::mariadb
