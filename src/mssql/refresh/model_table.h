#pragma once

#include <memory>

#include "mssql/main_link.h"
#include "ports/refresh_store.h"

namespace waybill::mssql {

std::unique_ptr<ModelTable> makeModelTable(LinkPool& pool, MainLink& main, ModelDefinition model,
                                           const Cancellation& cancellation);

}  // namespace waybill::mssql
