#pragma once

#include "mariadb/publication.h"
#include "mariadb/publication_task.h"

namespace waybill::mariadb {

/// Replaces rows of a ColumnStore table that exists.
std::unique_ptr<Publication> replaceInColumnStore(const PublicationTask& task);

/// Fills a table that nobody else uses through cpimport, verifies it, and gives the number of rows. The
/// engine's own way of loading would remember the table's name, and fail on it once it has been renamed.
uint64_t importIntoColumnStore(const PublicationTask& task, const StagedRows& staged, const TableName& table);

}  // namespace waybill::mariadb
