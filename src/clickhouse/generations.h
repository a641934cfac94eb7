#pragma once

#include <memory>

#include "clickhouse/link.h"
#include "ports/generations.h"

namespace waybill::clickhouse {

/// `pool` and `cancellation` must outlive them.
std::unique_ptr<Generations> makeGenerations(ClientPool& pool, TableName target,
                                             const Cancellation& cancellation);

}  // namespace waybill::clickhouse
