#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/digest.h"
#include "ports/refresh_records.h"
#include "refresh/refresh_job.h"

// The models that reports point to are those of the job.

namespace waybill::refresh {

struct Failure {
  ErrorKind kind = ErrorKind::Failed;
  std::string blockedAs;  ///< The code, if it was Blocked.
  std::string model;      ///< Empty if it concerns none.
  std::string message;
};

struct ModelDay {
  const Model* model = nullptr;
  std::optional<Attempt> attempt;  ///< The run's latest.
};

struct DaySummary {
  Summary summary;
  std::vector<ModelDay> models;
};

struct Collected {
  enum class Action { Dropped, WouldDrop, Kept };

  std::string model;
  std::string kind;
  std::string id;
  Action action = Action::Kept;
  std::string reason;  ///< Why it is kept.
};

struct Adoption {
  enum class Action { Compared, Loaded, Rebuilt, Unchanged };

  const Model* model = nullptr;
  Action action = Action::Compared;
  bool createdRelation = false;
  Head head;
};

struct ModelStatus {
  const Model* model = nullptr;
  std::string workflow;
  std::optional<Head> head;
  std::optional<Attempt> openAttempt;
};

/// What one command did or found. Each fills the members that concern it.
struct Report {
  std::string runId;
  std::vector<DaySummary> summaries;
  std::vector<Adoption> adoptions;
  std::vector<ModelStatus> models;
  std::vector<Collected> collected;
  std::vector<Failure> failures;
  std::vector<std::string> warnings;
};

}  // namespace waybill::refresh
