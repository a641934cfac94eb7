#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

#include "mssql/tds/types.h"

namespace waybill::tds {

/// One value as the wire has it, without its framing. A chunked value is joined into one piece.
struct Cell {
  const char* data;  ///< Null for SQL NULL, and only for that.
  size_t size;       ///< For numbers, dates, times and GUIDs, the reader has checked it against the type.

  bool isNull() const { return data == nullptr; }
  std::string_view bytes() const { return {data, size}; }
};

/// Consecutive rows of one result set, arranged by column. Valid only during the call that receives it.
struct RowBlock {
  /// At least this many bytes after the end of every cell may be read, so decoders can use wide loads.
  static constexpr size_t kPadding = 32;

  std::span<const ColumnInfo> columns;
  size_t rows = 0;
  const Cell* cells = nullptr;
  size_t stride = 0;
  size_t resultSet = 0;  ///< How many came before it in the reply.

  std::span<const Cell> column(size_t index) const { return {cells + index * stride, rows}; }
};

}  // namespace waybill::tds
