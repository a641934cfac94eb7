#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "core/batch.h"
#include "core/buffer.h"
#include "mariadb/binlog/table_map.h"
#include "mariadb/charset.h"

namespace waybill::mariadb::binlog {

/// Where one column's stored values are.
struct Cells {
  static constexpr uint32_t kNull = UINT32_MAX;

  const char* images = nullptr;       ///< Followed by `kStringPadding` bytes.
  const uint32_t* offsets = nullptr;  ///< Into `images`, `stride` apart.
  size_t stride = 0;
  size_t rows = 0;
};

/// Turns a column's stored values into those that a SELECT of it gives.
class ColumnDecoder {
 public:
  /// `charset` is that of text, and null for anything else. It must outlive the decoder.
  ColumnDecoder(const CatalogColumn& column, StoredColumn stored, const Charset* charset);

  /// The memory that a decoded value takes, apart from what grows with its stored size.
  size_t bytesPerValue() const { return sizeof(Int128) + 1 + mostWrittenBytes_; }
  bool convertsText() const { return charset_ != nullptr; }

  /// Lives until the next call, and no longer than the images. Throws BadValue.
  Column decode(const Cells& cells);
  void freeText() {
    text_ = {};
    inflated_ = {};
  }

 private:
  template <class Value, class Read>
  Column readEach(const Cells& cells, Read read);
  template <class Read>
  Column readNumbers(const Cells& cells, Read read);
  template <class Write>
  Column writeEach(const Cells& cells, Write write);
  Column readClocks(const Cells& cells);
  Column readDecimals(const Cells& cells);
  Column readLabels(const Cells& cells);
  Column readPadded(const Cells& cells);
  Column readStrings(const Cells& cells);
  void inflate(std::span<std::string_view> values);
  void convert(std::span<std::string_view> values);

  DataType type_;
  Storage storage_;
  StoredColumn stored_;
  const Charset* charset_;
  size_t mostWrittenBytes_ = 0;  ///< Of a value that is not a view of its image.
  Buffer values_;
  Buffer nulls_;
  Buffer text_;
  Buffer inflated_;
};

/// The size of a value of a COMPRESSED column, once it is not.
size_t inflatedSize(std::string_view stored);

}  // namespace waybill::mariadb::binlog
