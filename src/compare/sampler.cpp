#include "compare/sampler.h"

#include <algorithm>

namespace waybill {
namespace {

constexpr size_t kMostBuckets = 256;
/// A value in a message is cut short, so this bounds it together with its cell.
constexpr uint64_t kBytesPerKeptValue = 256;

}  // namespace

Sampler::Sampler(const ComparePlan& plan, const BothSides<Buckets>& buckets, bool byKey, uint64_t memory)
    : plan_(plan),
      byKey_(byKey),
      roomForRows_(memory / kBytesPerKeptValue / (plan.sides[0].columns.size() + 1)) {
  const auto& [source, target] = buckets;
  // Changed values, missing rows and extra rows take turns, so that none hides the others.
  std::array<std::vector<size_t>, 3> kinds;
  for (size_t i = 0; i < Buckets::kCount; ++i) {
    if (source[i].rowSum == target[i].rowSum && source[i].rows == target[i].rows) continue;
    kinds.at(source[i].rows == target[i].rows ? 0 : source[i].rows > target[i].rows ? 1 : 2).push_back(i);
  }
  uint64_t room = roomForRows_;
  for (size_t turn = 0; turn < Buckets::kCount && chosenCount_ < kMostBuckets; ++turn) {
    for (const std::vector<size_t>& kind : kinds) {
      const uint64_t rows =
          turn < kind.size() ? source[kind[turn]].rows + target[kind[turn]].rows : UINT64_MAX;
      // By whole row, a full bucket is mostly copies of one row, which are kept once.
      if (rows == UINT64_MAX || (rows > room && (byKey || chosenCount_ > 0))) continue;
      room -= std::min(room, rows);
      chosen_[kind[turn]] = true;
      ++chosenCount_;
    }
  }
}

void Sampler::add(Side side, const ScannedRow& row) {
  if (!chosen_[Buckets::indexOf(byKey_ ? row.keyHash : static_cast<uint64_t>(row.hash))]) return;
  const std::pair identity{byKey_ ? row.keyHash : 0, row.hash};
  const std::lock_guard lock(mutex_);
  // Once there is no room, no row gets in, so those that are in are counted in full on both sides.
  if (kept_.size() >= roomForRows_ && !kept_.contains(identity)) return;
  Kept& kept = kept_[identity];
  ++kept.copies.at(side);
  if (!kept.values.empty()) return;
  kept.cells = row.cells;
  const std::vector<ComparedColumn>& columns = plan_.sides.at(side).columns;
  for (size_t i = 0; i < columns.size(); ++i)
    kept.values.push_back(describeValue(columns[i].type, row.batch.columns[i], row.index));
}

SampleRow Sampler::pairOf(const Kept& source, const Kept& target) {
  SampleRow sample{.values = {source.values, target.values}};
  for (size_t i = 0; i < source.values.size(); ++i) {
    if (source.cells.compare(i * kCellBytes, kCellBytes, target.cells, i * kCellBytes, kCellBytes) != 0)
      sample.differing.push_back(i);
  }
  return sample;
}

std::vector<SampleRow> Sampler::samples() const {
  std::map<uint64_t, BothSides<std::vector<const Kept*>>> surplusByKey;
  for (const auto& [identity, kept] : kept_) {
    const auto [inSource, inTarget] = kept.copies;
    if (inSource != inTarget)
      surplusByKey[identity.first].at(inSource > inTarget ? kSourceSide : kTargetSide).push_back(&kept);
  }

  std::array<std::vector<SampleRow>, 3> kinds;
  for (const auto& [key, surplus] : surplusByKey) {
    if (byKey_ && surplus[kSourceSide].size() == 1 && surplus[kTargetSide].size() == 1) {
      kinds[0].push_back(pairOf(*surplus[kSourceSide][0], *surplus[kTargetSide][0]));
      continue;
    }
    for (const Side side : {kSourceSide, kTargetSide}) {
      for (const Kept* kept : surplus.at(side))
        kinds.at(1 + side).emplace_back(SampleRow{.copies = kept->copies}).values.at(side) = kept->values;
    }
  }

  std::vector<SampleRow> samples;
  for (size_t turn = 0; turn < std::max({kinds[0].size(), kinds[1].size(), kinds[2].size()}); ++turn) {
    for (std::vector<SampleRow>& kind : kinds) {
      if (turn < kind.size()) samples.push_back(std::move(kind[turn]));
    }
  }
  return samples;
}

}  // namespace waybill
