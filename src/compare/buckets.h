#pragma once

#include <cstdint>
#include <vector>

#include "compare/row_scan.h"

namespace waybill {

/// Sums of one table's rows, by a few bits of a hash. Where two tables' sums differ, their rows do.
class Buckets {
 public:
  static constexpr size_t kCount = size_t{1} << 15;
  static size_t indexOf(uint64_t hash) { return hash % kCount; }

  struct Bucket {
    uint64_t rows = 0;
    uint64_t rowSum = 0;
    uint64_t keySum = 0;
  };

  void add(uint64_t by, const ScannedRow& row) {
    Bucket& bucket = buckets_[indexOf(by)];
    ++bucket.rows;
    bucket.rowSum += static_cast<uint64_t>(row.hash >> 64);
    bucket.keySum += row.keyHash;
  }

  const Bucket& operator[](size_t index) const { return buckets_[index]; }

 private:
  std::vector<Bucket> buckets_ = std::vector<Bucket>(kCount);
};

}  // namespace waybill
