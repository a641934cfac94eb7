#include "ports/refresh_records.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

namespace waybill {
namespace {

constexpr auto namesOf(AttemptState /*any*/) {
  return std::to_array<std::string_view>({"PREPARING", "PREPARED", "COMMITTING", "TARGET_COMMITTED",
                                          "COMPLETE", "FAILED_PRE_COMMIT", "COMMIT_UNKNOWN",
                                          "COMMITTED_INCOMPLETE"});
}

constexpr auto namesOf(MergeOutcome /*any*/) {
  return std::to_array<std::string_view>(
      {"NOT_INVOKED", "ROLLED_BACK", "COMMITTED_WITH_IMAGES", "COMMIT_UNKNOWN"});
}

constexpr auto namesOf(SummaryState /*any*/) {
  return std::to_array<std::string_view>({"RUNNING", "FAILED", "COMPLETE"});
}

}  // namespace

std::string_view nameOf(AttemptState state) {
  return namesOf(state).at(static_cast<size_t>(state));
}

std::string_view nameOf(MergeOutcome outcome) {
  return namesOf(outcome).at(static_cast<size_t>(outcome));
}

std::string_view nameOf(SummaryState state) {
  return namesOf(state).at(static_cast<size_t>(state));
}

template <class Enum>
Enum named(std::string_view name) {
  constexpr auto kNames = namesOf(Enum{});
  const auto found = std::ranges::find(kNames, name);
  if (found == kNames.end())
    throw Error(ErrorKind::Failed, fmt::format("a stored refresh has the unknown state {}", name));
  return static_cast<Enum>(found - kNames.begin());
}

template AttemptState named<AttemptState>(std::string_view);
template MergeOutcome named<MergeOutcome>(std::string_view);
template SummaryState named<SummaryState>(std::string_view);

Window windowOfDay(std::string column, const std::string& day) {
  const Instant start = parseInstant(day).value();
  return {std::move(column), start, {start.nanos + Int128{kSecondsPerDay} * kNanosPerSecond}};
}

}  // namespace waybill
