#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "core/batch.h"
#include "core/buffer.h"
#include "mariadb/charset.h"

namespace waybill::mariadb {

/// How the binary protocol sends a column's values.
enum class WireForm { Int8, Int16, Int32, Int64, Float, Double, DateTime, Time, Counted, Null };

struct WireColumn {
  std::string name;
  WireForm form = WireForm::Counted;
  bool isUnsigned = false;
  const Charset* charset = nullptr;  ///< Null for bytes, and for anything but text.
};

/// Collects rows of the binary protocol, and turns them into batches a column at a time.
class RowDecoder {
 public:
  /// Throws if a column's form cannot carry its type.
  RowDecoder(std::vector<WireColumn> columns, const std::vector<ColumnType>& types);

  /// Copies a row's packet.
  void add(std::string_view packet);
  /// About how much memory the rows added so far will take once decoded.
  size_t bytes() const { return size_ * growth_ + ends_.size() * bytesPerRow_; }
  /// Gives the rows added since the last call. The batch lives until the next `add`. Throws
  /// ErrorKind::Value if a value is not one of its type.
  const Batch& decode();

 private:
  struct Slot {
    WireColumn wire;
    ColumnType type;
    Buffer values;
    Buffer nulls;
    Buffer text;
  };
  /// Where a row starts, how far it has been read, and where it ends.
  struct Cursor {
    const char* row;
    const char* at;
    const char* end;
  };

  Column decodeColumn(Slot& slot, size_t index);
  template <class Value, class Read>
  Column readEach(Slot& slot, size_t index, Read read);
  template <class Signed>
  Column readIntegers(Slot& slot, size_t index);
  Column readCounted(Slot& slot, size_t index);
  void convertText(Slot& slot, const Column& column);

  std::vector<Slot> slots_;
  size_t growth_ = 1;
  size_t bytesPerRow_ = sizeof(Cursor) + sizeof(size_t);
  Buffer packets_;
  size_t size_ = 0;
  std::vector<size_t> ends_;
  std::vector<Cursor> cursors_;
  Buffer seenNulls_;  ///< The start of a row, with the bit of every column that has a NULL in any row.
  Buffer present_;
  Batch batch_;
};

}  // namespace waybill::mariadb
