#include "ports/gate.h"

#include "core/error.h"
#include "core/number_text.h"

namespace waybill {

uint64_t faultsIn(const std::vector<TextRow>& answer) {
  const bool oneValue = answer.size() == 1 && answer[0].size() == 1 && answer[0].first();
  const auto faults = oneValue ? parseDecimal(*answer[0].first(), 0, Rounding::Refuse) : std::nullopt;
  if (!faults || !faults->exact || faults->unscaled < 0 || faults->unscaled > INT64_MAX) {
    throw Error(ErrorKind::Failed, "its SQL must return one row with one number, the count of faults");
  }
  return static_cast<uint64_t>(faults->unscaled);
}

}  // namespace waybill
