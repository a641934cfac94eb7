#include "load/load_job.h"

#include <algorithm>

namespace waybill {

SourceOptions LoadJob::sourceOptions() const {
  const bool wantsJson = source.kind == target.kind || std::ranges::any_of(columns, &ColumnOptions::asJson);
  return {sourceTable, sourceQuery, sourceFinal, wantsJson, lockSource, quietSource};
}

}  // namespace waybill
