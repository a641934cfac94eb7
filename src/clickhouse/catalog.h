#pragma once

#include <optional>
#include <string>
#include <vector>

#include "clickhouse/http_client.h"
#include "clickhouse/mirror_mark.h"
#include "core/table_name.h"
#include "ports/table_source.h"

namespace waybill::clickhouse {

/// Holds the journal and the stages.
inline constexpr std::string_view kOwnDatabase = "waybill";

struct TableInfo {
  TableName name;  ///< With its database.
  std::string engine;
  std::string uuid;
  std::string databaseEngine;
  std::string engineClause;  ///< The engine with its arguments, keys, TTL and settings.
  std::string sortingKey;
  std::string partitionKey;
  std::string createStatement;
  std::optional<MirrorMark> mirror;
  uint64_t estimatedRows = 0;
};

/// Nothing if there is no such table, or none that this user may see.
std::optional<TableInfo> findTable(HttpClient& client, const TableName& name,
                                   const Cancellation& cancellation);

/// The tables of `database` that hold rows of their own, and its mirrors, in order of name.
std::vector<TableName> listTables(HttpClient& client, const std::string& database,
                                  const Cancellation& cancellation);

/// What a copy of the table is sorted and partitioned by.
TableDesign designOf(const TableInfo& table, const std::vector<SourceColumn>& columns);

/// `relation` is a quoted table name, or a query in parentheses.
std::vector<SourceColumn> describeColumns(HttpClient& client, const std::string& relation,
                                          const Cancellation& cancellation);

/// Whether a row policy applies to this user. Throws if the user may not read the table.
bool hasRowPolicy(HttpClient& client, const std::string& relation, const Cancellation& cancellation);

/// How many seconds of inserts this replica lacks. Nothing if it has lost its Keeper and cannot tell.
std::optional<uint64_t> replicaDelay(HttpClient& client, const TableName& name,
                                     const Cancellation& cancellation);

}  // namespace waybill::clickhouse
