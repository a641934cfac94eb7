#pragma once

#include <string>
#include <vector>

#include "dbt/finding.h"
#include "manifest/environment.h"

namespace waybill::dbt {

/// Command-line arguments as typed. Empty where one was not given.
struct ProjectArguments {
  std::string folder = ".";
  std::string manifest;
  std::string profiles;
  std::string workflow;  ///< Empty: all.
};

struct Review {
  std::string manifest;
  std::string profiles;
  std::string dbtVersion;
  size_t modelCount = 0;          ///< Whether they opt in or not.
  std::vector<Finding> problems;  ///< Those that are no one model's.
  std::vector<std::string> notes;
  std::vector<ModelReview> models;  ///< By workflow, and then in the order of a refresh.

  size_t problemCount() const;
};

// None of these asks a server. Each throws ErrorKind::Usage if there is no such folder.

/// Reviews the models that opt in. Reads no variable.
Review checkProject(const ProjectArguments& arguments, bool allowEmpty);

/// Reviews one model, whether or not it opts in. Reads no variable.
Review explainModel(const ProjectArguments& arguments, const std::string& selector);

enum class Purpose {
  Run,
  Inspect,  ///< No model will run, so its SQL may be stale, missing or refused.
};

/// By name, with their connections. Throws one ErrorKind::Usage that lists every problem.
std::vector<refresh::Workflow> admitWorkflows(const ProjectArguments& arguments, Purpose purpose,
                                              const manifest::Environment& environment);

}  // namespace waybill::dbt
