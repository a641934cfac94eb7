#pragma once

#include <optional>
#include <vector>

#include "core/batch.h"
#include "core/buffer.h"
#include "core/error.h"
#include "core/text_column_codec.h"
#include "mssql/sql_type.h"
#include "mssql/tds/row_block.h"
#include "mssql/variant_text.h"

namespace waybill::mssql {

/// Bytes that are not text in their column's encoding.
class InvalidText : public Error {
 public:
  InvalidText(const std::string& message, size_t column)
      : Error(ErrorKind::Value, message), column_(column) {}
  size_t column() const { return column_; }

 private:
  size_t column_;
};

/// Without its collation and code page. Nothing for a type that we cannot read.
std::optional<SqlType> sqlTypeOfWire(const tds::TypeInfo& wire);

/// The values that a result column can have. Throws for a type that we do not decode.
/// char and varchar are taken for UTF-8.
ColumnType valuesOfWireType(const tds::TypeInfo& wire);

/// Turns rows as TDS has them into batches of the given types.
class RowDecoder {
 public:
  explicit RowDecoder(const std::vector<ColumnType>& types);

  /// The batch lives as long as `block`, and until the next call. Throws if the block's columns are not
  /// of the expected types, or a value is not one of its type.
  const Batch& decode(const tds::RowBlock& block);

 private:
  struct Slot {
    ColumnType type;
    std::optional<TextColumnCodec> codec;
    std::unique_ptr<VariantText> variants;
    Buffer values;
    Buffer nulls;
    Buffer extra;
  };

  static Column decodeColumn(Slot& slot, const tds::TypeInfo& wire, std::span<const tds::Cell> cells);

  std::vector<Slot> slots_;
  Batch batch_;
};

}  // namespace waybill::mssql
