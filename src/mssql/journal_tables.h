#pragma once

// The stored form of runs and receipts. docs/journal.md describes it.

#include <span>
#include <string>
#include <vector>

#include "core/table_name.h"
#include "mssql/link.h"
#include "ports/run_record.h"

namespace waybill::mssql {

bool journalTablesExist(Link& link);
/// Safe when others do the same at once.
void createJournalTables(Link& link);

// The rows are those of ports/journal_row.h.

void insertRun(Link& link, const TextRow& row);
/// Those that have all these values, newest first. With a `limit` of 0, all of them.
std::vector<TextRow> selectRuns(Link& link, const TextRow& values, size_t limit);
/// Forgets the closed runs of `target` that started more than `age` ago.
void pruneRuns(Link& link, const TableName& target, std::chrono::hours age);

void insertReceipt(Link& link, const TextRow& row);
std::vector<TextRow> selectReceipts(Link& link, const TextRow& values);

/// Renews the lease and stores `values`, if the run still has its fence and one of `states`, or any state if
/// there are none. The row stays locked until the end of the transaction.
bool updateFenced(Link& link, const RunRecord& run, const TextRow& values, std::span<const RunState> states);

/// The statement of `updateFenced`. Adds what it refers to to `parameters`.
std::string fencedUpdateSql(const RunRecord& run, const TextRow& values, std::span<const RunState> states,
                            Parameters& parameters);

}  // namespace waybill::mssql
