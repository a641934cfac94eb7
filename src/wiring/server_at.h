#pragma once

#include <memory>

#include "core/endpoint.h"
#include "ports/server.h"

namespace waybill {

/// The only place that knows every database.
std::unique_ptr<Server> serverAt(const Endpoint& endpoint);

}  // namespace waybill
