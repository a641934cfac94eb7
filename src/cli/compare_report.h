#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cli/page.h"
#include "compare/compare.h"
#include "core/error.h"

namespace waybill::cli {

/// What became of one pair of tables: a comparison, or else why there is none.
struct CompareOutcome {
  const CompareJob& job;
  std::optional<Comparison> comparison;
  std::optional<Error> error;
};

/// `many` is for a command that may stand for several tables, even if it found only one.
std::string compareReport(const std::vector<CompareOutcome>& outcomes, bool many, Format format);

}  // namespace waybill::cli
