#pragma once

#include <optional>
#include <string>

#include "manifest/manifest.h"
#include "sets/steps.h"

namespace waybill::manifest {

/// Reads --interval-start and --interval-end. Throws ErrorKind::Usage unless the one is before the other.
sets::Interval readInterval(const std::string& start, const std::string& end);

/// Nothing if there is no step. Throws ErrorKind::Usage.
std::optional<sets::Backfill> readBackfill(const std::string& start, const std::string& end,
                                           const std::string& step);

/// Equal for equal backfills, however they were typed.
std::string describeBackfill(const sets::Backfill& backfill);

/// The flags with which a scheduler would run that window alone. Its bounds are spelled as the user spelled
/// the start, since they go into SQL. Its logical date is its start in `zone`.
Invocation invocationFor(const sets::Interval& window, const TimeZone& zone, Invocation backfill);

}  // namespace waybill::manifest
