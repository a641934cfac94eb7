#pragma once

#include <string>

#include "clickhouse/shadow.h"

namespace waybill::clickhouse {

/// Gives an empty shadow the rows of `target` that do not meet `condition`, and returns the number of the
/// others. Only a partition with rows of both kinds is mutated: the rest are linked, or left out.
uint64_t keepRowsOutside(Link& link, const TableState& target, const std::string& condition, Shadow& shadow);

}  // namespace waybill::clickhouse
