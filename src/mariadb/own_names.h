#pragma once

// The names of waybill's own tables and locks. They belong to the journal's format.

#include <fmt/core.h>

#include <string>

#include "core/digest.h"
#include "mariadb/sql.h"
#include "ports/journal_row.h"

namespace waybill::mariadb {

inline TableName ownTable(std::string name) {
  return {std::string(kOwnSchema), std::move(name)};
}

/// How the names of all tables of a run begin.
inline std::string stagePrefix(const std::string& runKey) {
  return fmt::format("stage_{}_", runKey);
}

/// Quoted.
inline std::string stageTable(const std::string& runKey, uint32_t stage) {
  return quoteTable(ownTable(stagePrefix(runKey) + std::to_string(stage)));
}

/// Where a target that does not exist yet is built.
inline TableName newTableOf(const std::string& runKey) {
  return ownTable(stagePrefix(runKey) + "new");
}

/// The same for ColumnStore, which cannot rename a table into another database.
inline TableName newTableBeside(const TableName& target, const std::string& runKey) {
  return {target.schema, "waybill_" + newTableOf(runKey).name};
}

/// A ColumnStore table that gets a row in the transaction that publishes.
inline TableName markTableOf(const std::string& runKey) {
  return ownTable(stagePrefix(runKey) + "mark");
}

inline std::string tableLock(std::string_view purpose, const TableName& table) {
  return fmt::format("waybill:{}:{}", purpose, fingerprint(quoteTable(table)));
}

/// Held by a session from before its receipt is pending until it is no longer.
inline std::string commitLock(const std::string& runKey) {
  return "waybill:commit:" + runKey;
}

}  // namespace waybill::mariadb
