#include "compare/compare.h"

#include <algorithm>
#include <set>

#include "compare/sampler.h"

namespace waybill {
namespace {

class Comparer {
 public:
  Comparer(const CompareJob& job, BothSides<TableSource*> tables, const Cancellation& cancellation)
      : job_(job),
        tables_(tables),
        cancellation_(cancellation),
        plan_(planComparison(job, tables, result_)) {}

  Comparison run() {
    result_.digests = scan(Detail::Hashes, [this](Side side, const ScannedRow& row) {
      byRow_[side].add(static_cast<uint64_t>(row.hash), row);
      if (!plan_.key.empty()) byKey_[side].add(row.keyHash, row);
    });
    const bool sameRows = result_.digests[kSourceSide] == result_.digests[kTargetSide];
    result_.equal = sameRows && result_.onlyIn[kSourceSide].empty() &&
                    (job_.ofLoad || result_.onlyIn[kTargetSide].empty());
    sameRows ? reread() : explain();
    return std::move(result_);
  }

 private:
  template <class Visit>
  BothSides<Digest> scan(Detail detail, Visit visit) {
    return scanBoth(plan_, tables_, detail,
                    {[&](const ScannedRow& row) { visit(kSourceSide, row); },
                     [&](const ScannedRow& row) { visit(kTargetSide, row); }},
                    cancellation_);
  }

  void reread() {
    BothSides<Digest> again = result_.digests;
    for (const Side side : {kSourceSide, kTargetSide}) {
      if (plan_.sides.at(side).needsRereading)
        again.at(side) = scanOne(
            plan_, side, *tables_.at(side), Detail::Hashes, [](const ScannedRow&) {}, cancellation_);
    }
    checkSteady(again);
  }

  void checkSteady(const BothSides<Digest>& again) const {
    for (const Side side : {kSourceSide, kTargetSide}) {
      if (!plan_.sides.at(side).needsRereading || again.at(side) == result_.digests.at(side)) continue;
      throw Error(ErrorKind::Failed, result_.tables.at(side) +
                                         " is changing, in a database without snapshot isolation; allow "
                                         "that, or pass --lock-source to keep writers out during the read");
    }
  }

  bool hasSameKeys(size_t bucket) const {
    const auto& [source, target] = byKey_;
    return source[bucket].keySum == target[bucket].keySum && source[bucket].rows == target[bucket].rows;
  }

  void explain() {
    const uint64_t memory = plan_.sides[kSourceSide].request.maxBlockBytes;
    std::optional<Sampler> sampler(std::in_place, plan_, byKey_, true, memory);
    // A sorting key such as a day can have more rows than there is room for, and pairs nothing.
    if (!sampler->hasBuckets()) {
      plan_.key.clear();
      sampler.emplace(plan_, byRow_, false, memory);
    }
    result_.key = plan_.key;

    const size_t columns = result_.columns.size();
    BothSides<std::vector<uint64_t>> sums{std::vector<uint64_t>(columns), std::vector<uint64_t>(columns)};
    const BothSides<Digest> again = scan(Detail::Cells, [&](Side side, const ScannedRow& row) {
      sampler->add(side, row);
      // A row that one side lacks would make every column differ.
      if (!plan_.key.empty() && !hasSameKeys(Buckets::indexOf(row.keyHash))) return;
      for (size_t i = 0; i < columns; ++i)
        sums[side][i] += static_cast<uint64_t>(hashBytes(row.cell(i))) * (row.keyHash | 1);
    });

    checkSteady(again);
    result_.samples = sampler->samples();
    std::set<size_t> differing;
    for (size_t i = 0; i < columns; ++i) {
      if (sums[kSourceSide][i] != sums[kTargetSide][i]) differing.insert(i);
    }
    for (const SampleRow& sample : result_.samples)
      differing.insert(sample.differing.begin(), sample.differing.end());
    result_.differing.assign(differing.begin(), differing.end());
    result_.samples.resize(std::min(result_.samples.size(), job_.samples));
    addNotes(again);
  }

  void addNotes(const BothSides<Digest>& again) {
    if (again != result_.digests) {
      result_.notes.emplace_back(
          "A table changed between the two reads. The counts and digests are of the first, and the columns "
          "and samples of the second.");
    }
    bool sameKeys = true;
    for (size_t bucket = 0; !plan_.key.empty() && bucket < Buckets::kCount; ++bucket)
      sameKeys = sameKeys && hasSameKeys(bucket);
    if (!sameKeys) {
      result_.notes.emplace_back(
          "Some keys are on one side only, or more often, so not every column with a changed value may be "
          "listed.");
    } else if (result_.differing.empty()) {
      result_.notes.emplace_back("Each column has the same values on both sides, but not in the same rows.");
    }
    if (plan_.key.empty())
      result_.notes.emplace_back("To see rows side by side, name the columns that identify them with --key.");
  }

  const CompareJob& job_;
  const BothSides<TableSource*> tables_;
  const Cancellation& cancellation_;
  Comparison result_;
  ComparePlan plan_;
  BothSides<Buckets> byRow_;
  BothSides<Buckets> byKey_;
};

}  // namespace

Comparison compareTables(const CompareJob& job, Server& source, Server& target,
                         const Cancellation& cancellation) {
  SourceOptions options = job.load.sourceOptions();
  options.wantsJson = options.rereads = true;
  options.final = job.load.sourceFinal && job.load.source.kind == Database::ClickHouse;
  const std::unique_ptr<TableSource> sourceTable = source.source(options, cancellation);
  options.table = job.load.targetTable;
  options.query.clear();
  options.final = job.load.sourceFinal && job.load.target.kind == Database::ClickHouse;
  const std::unique_ptr<TableSource> targetTable = target.source(options, cancellation);
  return Comparer(job, {sourceTable.get(), targetTable.get()}, cancellation).run();
}

}  // namespace waybill
