#pragma once

#include "dbt/finding.h"
#include "dbt/graph.h"
#include "dbt/profile_file.h"

/// The checks of one model, each in the file named for it. They fill in their part of the review, report what
/// is wrong and carry on. The node has its entry.
namespace waybill::dbt {

/// The columns, the key and the event time.
void checkContract(const Node& node, ModelReview& review);
/// The SQL, and whatever dbt would do besides running it.
void checkCode(const Node& node, const Graph& graph, ModelReview& review);
/// `meta.dpone.publish` and the profile that it names. Needs the contract.
void checkPublication(const Node& node, const ProfileFile& profiles, ModelReview& review);

}  // namespace waybill::dbt
