#pragma once

#include <map>
#include <mutex>

#include "compare/buckets.h"

namespace waybill {

/// Keeps the rows of a few buckets that differ, and finds among them those without an equal.
class Sampler {
 public:
  /// `buckets` went by key if `byKey`, and else by the whole row. Chooses as many as fit in `memory`.
  Sampler(const ComparePlan& plan, const BothSides<Buckets>& buckets, bool byKey, uint64_t memory);

  bool hasBuckets() const { return chosenCount_ > 0; }
  /// Thread-safe.
  void add(Side side, const ScannedRow& row);
  /// Changed rows, missing ones and extra ones, in turn.
  std::vector<SampleRow> samples() const;

 private:
  struct Kept {
    std::string cells;
    std::vector<std::string> values;
    BothSides<uint64_t> copies{};
  };

  static SampleRow pairOf(const Kept& source, const Kept& target);

  const ComparePlan& plan_;
  const bool byKey_;
  std::vector<bool> chosen_ = std::vector<bool>(Buckets::kCount);
  size_t chosenCount_ = 0;

  std::mutex mutex_;
  uint64_t roomForRows_;
  std::map<std::pair<uint64_t, UInt128>, Kept> kept_;  ///< By the hashes of key and row.
};

}  // namespace waybill
