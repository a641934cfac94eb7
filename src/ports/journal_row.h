#pragma once

// Runs and receipts as rows, with the column names that the journals of all databases share.
// docs/journal.md describes them.

#include "core/table_name.h"
#include "core/text_row.h"
#include "ports/run_record.h"

namespace waybill {

inline constexpr int64_t kJournalFormat = 1;

/// Holds the journal and the stages: a schema in SQL Server, and a database in the others.
inline constexpr std::string_view kOwnSchema = "waybill";

/// The columns of a run, but for `evidence` and those that the server's clock fills: `started_at` and
/// `heartbeat_at`.
TextRow rowOf(const TableName& target, const RunRecord& run);
/// The columns of a receipt, but for `snapshot_at`, which is its run's start, and `published_at`.
TextRow rowOf(const TableName& target, const Receipt& receipt);

// These two need the times as well, and a run also `read_at`. They throw for a later format.

RunRecord runFrom(const TextRow& row);
Receipt receiptFrom(const TextRow& row);

}  // namespace waybill
