#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "core/buffer.h"
#include "mariadb/target_column.h"
#include "ports/changes.h"
#include "ports/staged_sink.h"

namespace waybill::mariadb {

/// What a run of changes comes to, as lines for LOAD DATA.
struct NetChanges {
  std::string images;      ///< Rows that are there in the end.
  std::string tombstones;  ///< Rows that are not. With a key, their other values are NULL.
  uint64_t imageCount = 0;
  uint64_t tombstoneCount = 0;
};

/// Collects changes, and reduces them to one line per key. Keys are equal if their bytes are. Without a key,
/// equal rows that come and go cancel out, and each copy that remains has a line.
class ChangeBuffer {
 public:
  /// The first `keySize` of `columns` are the key. `origins` has the position of each in the changes.
  /// `columns` must outlive the buffer.
  ChangeBuffer(std::span<const LoadedColumn> columns, std::vector<size_t> origins, size_t keySize);

  /// Throws BadValue, with the column's position in the changes.
  void add(const Changes& changes);
  /// Leaves the buffer empty, and frees its memory.
  NetChanges take();

  bool empty() const { return lines_.empty(); }
  /// What `take` needs at its peak.
  uint64_t bytes() const;

 private:
  struct Line {
    size_t start = 0;
    size_t size = 0;
    int64_t weight = 0;  ///< Above 0 for an image, and below for a tombstone.
  };

  Batch arrange(const Changes& changes, std::vector<std::string>& masks) const;
  std::string_view keyOf(const Line& line) const;
  void reduce();

  std::span<const LoadedColumn> columns_;
  std::vector<size_t> origins_;
  size_t keySize_;
  std::unique_ptr<RowEncoder> encoder_;
  Buffer text_;
  size_t textSize_ = 0;
  std::vector<Line> lines_;
};

}  // namespace waybill::mariadb
