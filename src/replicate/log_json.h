#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/batch.h"

namespace waybill::replicate {

/// As Python's `json.dumps` without `ensure_ascii`. Throws BadValue unless `text` is UTF-8.
void appendJsonString(std::string& out, std::string_view text);

struct JsonStyle {
  bool upperCaseUuids = false;
  /// As dpone itself: bytes as a Python literal, and no more than six digits of a second.
  bool lossy = false;
};

/// Writes some columns of a row as an object in the canonical JSON of docs/replication.md.
class RowJson {
 public:
  RowJson(std::span<const std::string> names, std::span<const ColumnType> types, std::vector<size_t> columns,
          JsonStyle style);

  /// Throws BadValue.
  void append(std::string& out, const Batch& rows, size_t row) const;

 private:
  using Write = void (*)(std::string& out, const ColumnType& type, const Column& column, size_t row);
  struct Member {
    std::string opening;  ///< All that comes between the previous value and this one.
    size_t column = 0;
    ColumnType type;
    Write write = nullptr;
  };

  static Write writerOf(const ColumnType& type, JsonStyle style);

  std::vector<Member> members_;
};

}  // namespace waybill::replicate
