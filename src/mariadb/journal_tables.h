#pragma once

// The stored form of runs and receipts. docs/journal.md describes it.

#include <span>
#include <string>
#include <vector>

#include "core/table_name.h"
#include "mariadb/connection.h"
#include "ports/run_record.h"

namespace waybill::mariadb {

inline constexpr std::string_view kOwnTableOptions =
    "ENGINE=InnoDB ROW_FORMAT=DYNAMIC DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_nopad_bin";

/// The columns that runs and receipts share.
inline constexpr std::string_view kCommonColumns =
    "run_key, format_version, target_schema, target_table, run_id, job, window_column, window_start, "
    "window_end, time_zone";

/// The names of the tables in waybill's database that begin with `prefix`.
std::vector<std::string> ownTablesNamed(Connection& connection, const std::string& prefix);

bool tableExists(Connection& connection, const TableName& table);

bool journalTablesExist(Connection& connection);
/// Safe when others do the same at once.
void createJournalTables(Connection& connection);

// As in TableJournal.

std::vector<TextRow> selectRunRows(Connection& connection, const TextRow& values, size_t limit);
std::vector<TextRow> selectReceiptRows(Connection& connection, const TextRow& values);
void insertRunRow(Connection& connection, const TextRow& row);
/// Also false while the run has a pending receipt. The row stays locked until the end of the transaction.
bool updateRunRow(Connection& connection, const RunRecord& run, const TextRow& values,
                  std::span<const RunState> states);

/// Runs `create`, which makes `table`, unless the run has lost its fence or is not in `state`; then false.
/// Whoever takes the run over either sees the table, or it is gone again.
bool createFenced(Connection& connection, const RunRecord& run, RunState state, const std::string& table,
                  const std::string& create);

/// Sets the run Published and adds its receipt, in the open transaction. False once it has lost its fence.
bool recordReceipt(Connection& connection, const TableName& target, const RunRecord& run,
                   const Receipt& receipt);

}  // namespace waybill::mariadb
