#pragma once

#include "refresh/claim.h"

namespace waybill::refresh {

/// Takes the summary's day of a claimed model to COMPLETE, or throws. First finishes or undoes whatever an
/// earlier attempt has left.
void refreshDay(Context& context, Claim& claim, const Model& model, const Summary& summary);

}  // namespace waybill::refresh
