#pragma once

#include "load/column_selection.h"

namespace waybill {

/// How to build the target if it is missing: what the user chose, and else what carries over from the source.
TableDesign planDesign(const LoadJob& job, const SourceTable& source,
                       const std::vector<SelectedColumn>& selected);

}  // namespace waybill
