#pragma once

#include <string_view>
#include <vector>

#include "clickhouse/link.h"

namespace waybill::clickhouse {

/// Runs the user's SELECT with `shadow` wherever it names `target`. Throws if it could read the target
/// all the same, as through a view.
std::vector<TextRow> queryAsPublished(Link& link, std::string_view sql, const TableName& target,
                                      const TableName& shadow);

}  // namespace waybill::clickhouse
