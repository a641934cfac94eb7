#pragma once

#include <memory>

#include "ports/change_source.h"

namespace waybill::replicate {

struct ReshapedColumn {
  std::string name;
  TableEvent::Origin origin;
};

/// The rows of `table` with other columns: some of its own under new names, and constants, as text.
std::unique_ptr<TableSource> reshape(std::unique_ptr<TableSource> table, std::vector<ReshapedColumn> columns);

}  // namespace waybill::replicate
