#pragma once

// The stored form of the refresh job's records. docs/journal.md describes it.

#include "mssql/link.h"
#include "ports/refresh_store.h"

namespace waybill::mssql {

bool controlTablesExist(Link& link);
/// Safe when others do the same at once.
void createControlTables(Link& link);

/// Stands for a model's table, however its name is capitalised.
std::string relationKey(const TableName& relation);
TableName imageTable(const std::string& attemptKey, Image image);

/// The statements that store `records`. Adds what they refer to to `parameters`.
std::string storingSql(const Records& records, Parameters& parameters);

// Each takes a row of `SELECT *`, with the server's time as `read_at`.
Attempt attemptFrom(const TextRow& row);
Head headFrom(const TextRow& row);
Summary summaryFrom(const TextRow& row);
Deletion deletionFrom(const TextRow& row);

/// Statements that run only while `fence` holds, and keep it to the end of their transaction. They are
/// followed by a row that is missing otherwise.
std::string fencedSql(const RunRecord& fence, std::string_view statements, Parameters& parameters);

}  // namespace waybill::mssql
