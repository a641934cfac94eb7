#pragma once

#include <optional>
#include <string>
#include <vector>

#include "clickhouse/link.h"

namespace waybill::clickhouse {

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

/// A table at one moment.
struct TableState {
  TableName name;
  std::string uuid;
  std::string engine;
  std::string engineClause;
  std::string sqlName;     ///< As the server writes it in definitions, with its database.
  std::string definition;  ///< What follows that name in its CREATE statement.
  std::string views;       ///< The names of the materialized views that its inserts feed.
  uint64_t lastBlock = 0;
  uint64_t partitions = 0;
  uint64_t unfinishedMutations = 0;

  bool hasTtl() const;
  /// Whether merges leave the number of rows as it is.
  bool keepsEveryRow() const { return engine == "MergeTree" && !hasTtl(); }
  /// `rows` must have been counted after this state was read.
  WriteMark mark(uint64_t rows) const;
};

/// Nothing if there is no such table. `withParts` also fills in the three numbers.
std::optional<TableState> readTableState(Link& link, const TableName& name, bool withParts);

uint64_t countRows(Link& link, const TableName& name, std::string_view condition = "");

}  // namespace waybill::clickhouse
