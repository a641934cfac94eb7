#pragma once

#include <optional>
#include <span>
#include <vector>

#include "mariadb/statements/dml.h"
#include "mariadb/statements/interpreter.h"

namespace waybill::mariadb {

/// What is known of one of a statement's tables.
struct TableUse {
  std::optional<size_t> cursor;  ///< Unset if it is not followed, is gone, or is hidden by a temporary table.
  const binlog::Definition* definition = nullptr;  ///< Set with `cursor`.
  bool isWritten = false;
};

/// Sets `isWritten` for each table that the statement may change. `uses` are by Dml::tables.
void markWrites(const Dml& dml, std::span<TableUse> uses, const Reading& reading);

/// The statement as the target must run it, whose tables all have a cursor. `tokens` are those that `dml`
/// counts. Throws Unproven unless it does the same to any tables with the same rows.
waybill::Statement planReplay(const LoggedStatement& logged, std::span<const Token> tokens, const Dml& dml,
                              std::span<const TableUse> uses, const Reading& reading);

}  // namespace waybill::mariadb
