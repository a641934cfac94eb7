#pragma once

#include "refresh/claim.h"

namespace waybill::refresh {

/// As `collectGarbage`, for a model that is claimed. Without a claim it is a dry run.
void collect(Context& context, Claim* claim, const Model& model);

}  // namespace waybill::refresh
