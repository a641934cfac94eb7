#pragma once

#include <optional>
#include <string>
#include <vector>

#include "clickhouse/link.h"

namespace waybill::clickhouse {

inline constexpr int kUnknownTable = 60;
inline constexpr int kUnknownDatabase = 81;

/// What shows whether anyone has written to a table. Merges leave it as it is.
struct WriteMark {
  std::string uuid;
  std::string definitionHash;
  uint64_t lastBlock = 0;              ///< Every insert, update and mutation takes a higher number.
  std::optional<uint64_t> rows;        ///< Unset if merges can change their number.
  std::optional<uint64_t> partitions;  ///< Unset if a TTL can empty one.

  /// What has been done to the table since, such as "inserted or changed rows". Nothing if it is untouched.
  std::optional<std::string> changeUntil(const WriteMark& later) const;
};

/// A table's entry in the catalog.
struct TableState {
  TableName name;
  std::string uuid;
  std::string engine;
  std::string engineClause;  ///< The engine with its arguments, keys, TTL and settings.
  std::string partitionKey;
  std::string comment;
  std::string sqlName;     ///< As the server writes it in definitions, with its database.
  std::string definition;  ///< What follows that name in its CREATE statement.
  std::string views;       ///< The names of the materialized views that its inserts feed.

  bool hasTtl() const;
  /// Whether merges leave the number of rows as it is.
  bool keepsEveryRow() const { return engine == "MergeTree" && !hasTtl(); }
};

/// A table with what it holds. A write during the reading shows as a change since.
struct TableContents : TableState {
  uint64_t rows = 0;
  uint64_t partitions = 0;
  uint64_t unfinishedMutations = 0;
  uint64_t lastBlock = 0;
  uint64_t lastLiveBlock = 0;  ///< Without the parts that are empty or outdated.

  WriteMark mark() const;
  /// One that also holds over a restart, after which the server uses the numbers of vanished parts again.
  WriteMark lastingMark() const;
};

// These two give nothing if there is no such table.

std::optional<TableState> readTableState(Link& link, const TableName& name);
std::optional<TableContents> readTableContents(Link& link, const TableName& name);

/// The tables of the database `waybill` whose names start with one of these.
std::vector<TableState> readOwnTables(Link& link, const std::vector<std::string>& prefixes);
/// Those columns of system.tables, for the same tables.
std::vector<TextRow> selectOwnTables(Link& link, std::string_view columns,
                                     const std::vector<std::string>& prefixes);

uint64_t countRows(Link& link, const TableName& name, std::string_view condition = "");

}  // namespace waybill::clickhouse
