#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "core/batch.h"
#include "core/buffer.h"

namespace waybill {

/// Identifies a multiset of rows by their values: order does not count, duplicates do.
/// docs/verification.md defines it. Any change to the result needs a new `kVersion`.
struct Digest {
  static constexpr int kVersion = 1;

  uint64_t rows = 0;
  UInt128 sum = 0;

  Digest& operator+=(const Digest& other) {
    rows += other.rows;
    sum += other.sum;
    return *this;
  }
  bool operator==(const Digest&) const = default;
};

/// Computes digests of batches with the given column types. One thread at a time.
class Digester {
 public:
  explicit Digester(std::vector<ColumnType> types);
  /// Of the rows from `begin` up to `end`.
  Digest digest(const Batch& batch, size_t begin, size_t end);

 private:
  std::vector<ColumnType> types_;
  Buffer rows_;
};

/// The size of a value's canonical form, which is equal for equal values of any type. Its first byte is a
/// tag below 128.
inline constexpr size_t kCellBytes = 17;

/// Writes the canonical forms of a column's first `rows` values, `stride` bytes apart.
void writeCells(const ColumnType& type, const Column& column, size_t rows, char* out, size_t stride);

/// A digest is the sum of this over each row's cells.
UInt128 hashBytes(std::string_view bytes);

/// 32 hex digits that stand for `text`. Guards against accidents, not forgery.
std::string fingerprint(std::string_view text);

}  // namespace waybill
