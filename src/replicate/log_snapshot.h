#pragma once

#include "replicate/log_rows.h"

namespace waybill::replicate {

// At one position, the changes come first, then a truncation, then a snapshot: also as text.
inline constexpr std::string_view kTruncationSequence = "reset";
inline constexpr std::string_view kSnapshotSequence = "snapshot";

/// As `EventLog::eventsOf`. `events` and `columns` must outlive the result.
std::unique_ptr<TableSource> snapshotEvents(LogRows& events, const LoggedColumns& columns,
                                            const TableName& table, LoggedSnapshot snapshot);

}  // namespace waybill::replicate
