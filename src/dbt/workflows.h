#pragma once

#include <vector>

#include "dbt/finding.h"
#include "dbt/graph.h"
#include "dbt/profile_file.h"

// What concerns several models together.

namespace waybill::dbt {

/// Sorts by workflow. Within one, a model follows its ancestors, and otherwise the least id comes first.
void orderModels(const Graph& graph, std::vector<ModelReview>& models);

/// Reports targets that collide, and workflows that span databases.
void checkTogether(const ProfileFile& profiles, std::vector<ModelReview>& models);

}  // namespace waybill::dbt
