#pragma once

#include <functional>
#include <memory>

#include "core/digest.h"
#include "ports/table_source.h"

namespace waybill::refresh {

/// Passes `source` on, and gives the digest of each whole read to `seal` before its end is told. So a
/// `seal` that throws keeps the rows from being published.
std::unique_ptr<TableSource> sealingSource(std::unique_ptr<TableSource> source,
                                           std::function<void(const Digest&)> seal);

}  // namespace waybill::refresh
