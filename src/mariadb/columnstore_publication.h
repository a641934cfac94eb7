#pragma once

#include "mariadb/publication.h"
#include "mariadb/publication_task.h"

namespace waybill::mariadb {

/// How many rows InnoDB inserts in the time that ColumnStore takes for one.
inline constexpr uint64_t kColumnStoreSlowness = 10;

/// Replaces rows of a ColumnStore table that exists.
std::unique_ptr<Publication> replaceInColumnStore(const PublicationTask& task);

/// Opens a transaction in which ColumnStore loads rows itself. Outside one it hands them to cpimport, which
/// changes values without a warning, and may commit a part of them.
void startColumnStoreTransaction(Link& link);

/// Throws, naming the columns that differ, unless the rows of `table` that the task replaces are exactly the
/// staged ones. The engine stores some values as others, and not all of those are known beforehand.
void verifyColumnStore(const PublicationTask& task, const StagedRows& staged, const TableName& table);

}  // namespace waybill::mariadb
