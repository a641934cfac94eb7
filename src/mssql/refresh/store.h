#pragma once

#include <memory>

#include "core/endpoint.h"
#include "ports/refresh_store.h"

namespace waybill::mssql {

/// `cancellation` must outlive the store.
std::unique_ptr<RefreshStore> makeRefreshStore(const Endpoint& endpoint, const Cancellation& cancellation);

}  // namespace waybill::mssql
