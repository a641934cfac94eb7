#pragma once

#include <string>
#include <vector>

#include "refresh/refresh_job.h"

namespace waybill::dbt {

/// A reason to refuse.
struct Finding {
  std::string code;  ///< One of those in docs/dbt.md.
  std::string message;
  std::string fix;  ///< What to change. Empty if the message says it.

  std::string describe() const { return fix.empty() ? message : message + "; " + fix; }
};

struct ModelReview {
  refresh::Model model;  ///< Complete only if neither it nor the project has a problem.
  std::string file;
  std::string profile;
  std::string workflow;
  std::vector<std::string> parents;
  std::vector<Finding> problems;
  std::vector<std::string> notes;
};

}  // namespace waybill::dbt
