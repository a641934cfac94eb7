#pragma once

// Row-level security and dynamic data masking, which change what a SELECT gives without a word.

#include <string>
#include <vector>

#include "core/cancellation.h"
#include "mssql/source_catalog.h"

namespace waybill::mssql {

struct Concealment {
  std::vector<std::string> refusals;       ///< Each continues "source T ...".
  std::vector<std::string> maskedColumns;  ///< Of a table.
  std::vector<std::string> notes;
  bool seesPolicies = true;  ///< Otherwise a security policy may be there, unseen.

  bool operator==(const Concealment&) const = default;
};

Concealment findConcealment(Link& link, const SourceEntry& entry, const DatabaseInfo& database);

/// For a login that cannot see policies. Throws if `countSql` counts fewer rows than the table stores.
void checkAllRowsAreVisible(Link& link, const SourceEntry& entry, const TableName& name,
                            const std::string& countSql, const Cancellation& cancellation);

/// By the table's metadata, which includes writes that are not committed.
uint64_t storedRows(Link& link, const SourceEntry& entry);

}  // namespace waybill::mssql
