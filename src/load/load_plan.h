#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/conversion.h"
#include "load/budget.h"
#include "load/load_job.h"
#include "ports/staged_sink.h"
#include "ports/table_source.h"

namespace waybill {

struct PlannedColumn {
  size_t sourceIndex = 0;
  SourceColumn source;
  TargetColumn target;
  Conversion conversion;
  Rounding rounding = Rounding::Refuse;
};

/// What a load will do. Complete only if admission found no problem.
struct LoadPlan {
  std::optional<SourceTable> source;
  std::optional<TargetTable> target;
  TableDesign design;  ///< Empty if the target exists.
  TargetPlan targetPlan;
  std::vector<PlannedColumn> columns;
  std::optional<size_t> windowColumn;  ///< Position in `columns`.
  std::vector<Gate> gates;             ///< With their columns spelled as in the target.
  Budget budget;
  Capacity capacity;
  bool hashes = true;  ///< Whether stages are verified by content.

  /// Position in `columns` of the one that the target spells exactly so.
  size_t positionOf(const std::string& targetName) const;
};

/// Runs `step`, and turns its failure into a problem. False if it failed. Cancellation passes through.
bool collectFailure(Problems& problems, const std::function<void()>& step);

using OnSource = std::function<void(const SourceTable&, const Budget&)>;

/// Checks everything that can be known before reading a row, and writes nothing. The source is asked on
/// another thread, which then calls `onSource`, while this one calls `inspect`: that gives what
/// `sink.inspect()` does, or nothing if that failed.
LoadPlan admit(const LoadJob& job, TableSource& source, StagedSink& sink,
               const std::function<std::optional<TargetTable>()>& inspect, Problems& problems,
               const OnSource& onSource = {});

/// What the job replaces, known without asking a server.
Scope scopeOf(const LoadJob& job);

}  // namespace waybill
