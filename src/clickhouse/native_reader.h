#pragma once

#include <string>
#include <vector>

#include "clickhouse/block_input.h"
#include "clickhouse/data_type.h"
#include "core/batch.h"
#include "core/buffer.h"

namespace waybill::clickhouse {

/// Decodes the Native format as the HTTP interface sends it. A value of one byte may decode to 17, so a block
/// with many values is given in several batches, each of at most a quarter of `maxBlockBytes`, or one row.
class NativeReader {
 public:
  struct Field {
    std::string typeName;
    DataType type;
  };

  NativeReader(std::unique_ptr<ByteStream> stream, size_t maxBlockBytes);

  /// Some more rows, alive until the next call; null at the end of the stream.
  /// If the server gave up on the query, throws its message.
  const Batch* next();
  /// Takes some of the stream into memory and leaves the current block as it is.
  void readAhead() { input_.readAhead(); }
  /// The columns, once `next` has given rows. They are the same in every block.
  const std::vector<Field>& fields() const { return fields_; }

 private:
  /// How far a column of the current block has been decoded, and the room for that.
  struct Cursor {
    size_t position = 0;          ///< In the input, of the first row that is left.
    const char* nulls = nullptr;  ///< From that row on, if the block has them apart from the values.
    const char* dictionary = nullptr;
    uint64_t entries = 0;
    uint64_t mostEntries = 0;  ///< In any block so far.
    size_t positionWidth = 0;
    Buffer valueRoom;
    Buffer dictionaryRoom;
    Buffer nullRoom;
  };

  /// Takes a whole block, and decodes its first batch.
  void readBlock();
  void readLaterBatch();
  void startBatch();
  const DataType& readField(size_t index);
  void readDictionary(const DataType& type, uint64_t blockRows, Cursor& cursor);
  Column readRows(const DataType& type, Cursor& cursor);
  Column lookUpRows(const DataType& type, Cursor& cursor);
  const char* readValues(const DataType& type, size_t count, Buffer& values);

  BlockInput input_;
  size_t maxBatchBytes_;
  std::vector<Field> fields_;
  std::vector<Cursor> cursors_;
  uint64_t rowsLeft_ = 0;  ///< In the block, after the batch.
  Batch batch_;
};

}  // namespace waybill::clickhouse
