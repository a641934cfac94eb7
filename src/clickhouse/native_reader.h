#pragma once

#include <string>
#include <vector>

#include "clickhouse/block_input.h"
#include "clickhouse/data_type.h"
#include "core/batch.h"
#include "core/buffer.h"

namespace waybill::clickhouse {

/// Decodes the Native format as the HTTP interface sends it.
class NativeReader {
 public:
  struct Field {
    std::string typeName;
    DataType type;
  };

  NativeReader(std::unique_ptr<ByteStream> stream, size_t maxBlockBytes);

  /// The next block that has rows, alive until the next call; null at the end of the stream.
  /// If the server gave up on the query, throws its message.
  const Batch* next();
  /// Takes some of the stream into memory and leaves the current block as it is.
  void readAhead() { input_.readAhead(); }
  /// The columns, once `next` has given a block. They are the same in every block.
  const std::vector<Field>& fields() const { return fields_; }

 private:
  struct Scratch {
    Buffer values;
    Buffer dictionary;
    Buffer nulls;
  };

  void readBlock();
  const DataType& readField(size_t index);
  Column readColumn(const DataType& type, size_t rows, Scratch& scratch);
  Column readLowCardinality(const DataType& type, size_t rows, Scratch& scratch);
  const char* readValues(const DataType& type, size_t count, Buffer& values);

  BlockInput input_;
  std::vector<Field> fields_;
  std::vector<Scratch> scratch_;
  Batch batch_;
};

}  // namespace waybill::clickhouse
