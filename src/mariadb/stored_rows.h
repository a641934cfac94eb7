#pragma once

#include <optional>
#include <string>

#include "mariadb/publication_task.h"

namespace waybill::mariadb {

struct StoredDifference {
  uint64_t rows = 0;    ///< That the table shows.
  std::string columns;  ///< Those that differ, with their types, for a message.
};

/// Reads back the rows of `table` that the task replaces. Nothing if they are exactly the staged ones.
std::optional<StoredDifference> compareWithStages(const PublicationTask& task, const StagedRows& staged,
                                                  const TableName& table);

}  // namespace waybill::mariadb
