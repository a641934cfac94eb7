#pragma once

// The commands of the refresh job. Each adds to `context.report()`, failures included.

#include <string>
#include <vector>

#include "refresh/context.h"

namespace waybill::refresh {

/// Records that the model's two tables are equal, after creating what is missing. With `rebuild`, the
/// target is loaded anew instead of compared.
void adoptModel(Context& context, const Model& model, bool rebuild);

struct RefreshOrder {
  std::vector<std::string> days;  ///< In order. At least one.
  std::string runId;              ///< Empty unless the user gave one.
  bool collects = true;
};

/// Refreshes each day for each model, and stops at the first failure.
void refreshWorkflow(Context& context, const Workflow& workflow, const RefreshOrder& order);

/// Drops the generations and images that are no longer needed.
void collectGarbage(Context& context, const Model& model, bool dryRun);

/// Without days or a run id, reads the latest summary alone. Writes nothing.
void readStatus(Context& context, const Workflow& workflow, const RefreshOrder& order);

}  // namespace waybill::refresh
