#pragma once

// Rows as LOAD DATA reads them: a tab between values, a line feed after each row, `\N` for NULL, and a
// backslash before each of those three bytes in a value. No character set applies to the whole.

#include <memory>
#include <span>
#include <string>

#include "mariadb/target_column.h"
#include "ports/staged_sink.h"

namespace waybill::mariadb {

/// `columns` must outlive the encoder.
std::unique_ptr<RowEncoder> makeRowEncoder(std::span<const LoadedColumn> columns);

struct LoadOptions {
  bool replaces = false;    ///< A row takes the place of any that has one of its unique keys.
  std::string assignments;  ///< For other columns, as after SET.
};

/// The statement that loads what that encoder writes. `table` is quoted.
std::string loadStatement(const std::string& table, std::span<const LoadedColumn> columns,
                          const LoadOptions& options = {});

}  // namespace waybill::mariadb
