#include "manifest/report.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/error.h"

namespace waybill::manifest {

void Report::add(int line, std::string_view message) {
  if (full()) return;
  const auto [first, last] = messages_.equal_range(line);
  if (std::any_of(first, last, [&](const auto& earlier) { return earlier.second == message; })) return;
  messages_.emplace(line, message);
}

Problems Report::problems() const {
  Problems problems;
  for (const auto& [line, message] : messages_) {
    problems.add(line == kNoLine ? message : fmt::format("{}:{}: {}", path_, line, message));
  }
  if (full()) problems.add("there may be more; checking stopped here");
  return problems;
}

void Report::throwIfAny() const {
  problems().throwIfAny();
}

}  // namespace waybill::manifest
