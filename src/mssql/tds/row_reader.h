#pragma once

#include <cstdint>
#include <vector>

#include "mssql/tds/message_reader.h"
#include "mssql/tds/row_block.h"

namespace waybill::tds {

/// Turns the ROW and NBCROW tokens of one result set into RowBlocks that point into the receive buffer.
/// Failures are WireError or RowTooLarge.
class RowReader {
 public:
  RowReader(std::vector<ColumnInfo> columns, size_t maxRowBytes);

  /// Consumes the row at the start of `in`, and those after it that have arrived and fit one block.
  RowBlock readBlock(MessageReader& in);

  /// Consumes one value that is not part of a row.
  static void skipValue(MessageReader& in, const TypeInfo& type, size_t maxBytes);

  /// How to read one column.
  struct Step {
    Framing framing;
    uint32_t leastSize;
    uint32_t extraSize;  ///< How much longer than `leastSize` a value may be.

    // What most values look like. By default none does.
    uint32_t lengthBytes = 0;
    uint32_t lengthMask = 0;
    uint32_t leastLength = 1;
    uint32_t extraLength = 0;
    uint32_t impliedSize = 0;          ///< Of a value that has no length.
    uint32_t onlyLength = UINT32_MAX;  ///< If all values have the same.
    uint32_t wireBytes = 0;            ///< Of such a value with its length.
  };

 private:
  void growBlock();
  size_t readArrivedRows(MessageReader& in);
  char* readRow(char* at, const char* end, Cell* cells);
  char* readBitmapRow(char* at, const char* end, Cell* cells);

  std::vector<ColumnInfo> columns_;
  size_t maxRowBytes_;
  std::vector<Step> steps_;
  std::vector<uint64_t> neverNull_;  ///< A bit for each column whose type has no NULL.
  size_t rows_ = 0;                  ///< In the last block.
  size_t maxRows_ = 0;
  size_t stride_ = 0;
  std::vector<Cell> cells_;
  std::vector<char*> unjoined_;  ///< The first chunk of each value in this row that has several.
};

}  // namespace waybill::tds
