#pragma once

// Each connects only once it is used. `pool` and `cancellation` must outlive it.

#include <memory>

#include "mssql/link_pool.h"
#include "ports/change_source.h"

namespace waybill::mssql::changes {

/// Change data capture.
std::unique_ptr<ChangeSource> makeCaptureSource(LinkPool& pool, const ChangeSourceOptions& options,
                                                const Cancellation& cancellation);
/// Change Tracking.
std::unique_ptr<ChangeSource> makeTrackingSource(LinkPool& pool, const ChangeSourceOptions& options,
                                                 const Cancellation& cancellation);
std::unique_ptr<OffsetStore> makeOffsetStore(LinkPool& pool, const OffsetOptions& options,
                                             const Cancellation& cancellation);

}  // namespace waybill::mssql::changes
