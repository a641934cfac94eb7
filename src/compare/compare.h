#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "core/digest.h"
#include "load/load_job.h"
#include "ports/server.h"

namespace waybill {

/// Positions in whatever a comparison has one of for each table.
enum Side : size_t { kSourceSide, kTargetSide };
template <class T>
using BothSides = std::array<T, 2>;

struct CompareJob {
  /// The two tables, the window, the column mappings and the limits.
  LoadJob load;
  std::vector<std::string> key;  ///< What pairs rows. Empty: a key of either table.
  /// The tables are a load's, so the columns that it does not fill are no difference.
  bool ofLoad = false;
  size_t samples = 5;
};

/// A row that differs, with its values as they may stand in a message.
struct SampleRow {
  BothSides<std::vector<std::string>> values;  ///< Empty on a side that has no counterpart.
  std::vector<size_t> differing;               ///< Columns, if both sides have the row.
  BothSides<uint64_t> copies{};                ///< Of exactly this row, if it has no counterpart.
};

struct Comparison {
  BothSides<std::string> tables;
  std::vector<std::string> columns;            ///< Those compared, by their names in the source.
  BothSides<std::vector<std::string>> onlyIn;  ///< Columns that the other side lacks.
  BothSides<Digest> digests;
  bool equal = false;

  // Only where the digests differ.

  std::vector<size_t> key;
  std::vector<size_t> differing;
  std::vector<SampleRow> samples;
  std::vector<std::string> notes;
};

/// Reads both tables at once, and a second time if they differ. Writes nothing. Throws if either cannot
/// be read.
Comparison compareTables(const CompareJob& job, Server& source, Server& target,
                         const Cancellation& cancellation);

}  // namespace waybill
