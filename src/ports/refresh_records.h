#pragma once

// What the refresh job stores beside a model's table. docs/journal.md describes it.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "core/error.h"
#include "core/table_name.h"
#include "core/window.h"
#include "ports/generations.h"

namespace waybill {

enum class AttemptState {
  Preparing,
  Prepared,    ///< The after image is sealed, and no exchange can be under way.
  Committing,  ///< The exchange may have been sent.
  TargetCommitted,
  Complete,
  FailedPreCommit,
  CommitUnknown,
  CommittedIncomplete,
};

/// What became of the transaction that upserts the day.
enum class MergeOutcome { NotInvoked, RolledBack, CommittedWithImages, CommitUnknown };

enum class SummaryState { Running, Failed, Complete };

// The names are stored.
std::string_view nameOf(AttemptState state);
std::string_view nameOf(MergeOutcome outcome);
std::string_view nameOf(SummaryState state);
/// For those three. Throws for a name that this release does not know.
template <class Enum>
Enum named(std::string_view name);

/// The UTC day `YYYY-MM-DD`, by that column.
Window windowOfDay(std::string column, const std::string& day);

/// One try at one day of one model.
struct Attempt {
  std::string key;  ///< 32 random hex digits. Names its images and its load.
  TableName relation;
  std::string model;
  std::string modelHash;  ///< Of the compiled SQL.
  std::string runKey;     ///< That of its Summary.
  std::string day;
  int64_t revision = 0;
  int64_t step = 0;  ///< Rises with each write, so that one which arrives late changes nothing.
  AttemptState state = AttemptState::Preparing;
  MergeOutcome outcome = MergeOutcome::NotInvoked;
  bool open = true;  ///< It must be completed or undone before the model's next attempt.
  bool hasImages = false;
  bool restored = false;  ///< Its before image has been put back.
  uint64_t rows = 0;      ///< Of the after image.
  uint64_t insertedRows = 0;
  uint64_t updatedRows = 0;
  std::string seal;  ///< The after image's digest. Empty until that has been read.
  std::string oldGeneration;
  std::string newGeneration;
  std::string error;

  // By the server's clock.
  Instant updatedAt;
  Instant readAt;

  bool mayHavePublished() const {
    return state != AttemptState::Preparing && state != AttemptState::Prepared &&
           state != AttemptState::FailedPreCommit;
  }
};

/// The two tables of an adopted model, as they were last known to be equal.
struct Head {
  TableName relation;
  std::string model;
  std::string contractHash;
  int64_t relationId = 0;  ///< Changes when the table is replaced.
  TableName target;
  Generation generation;
  uint64_t rows = 0;
  std::string checkpoint;  ///< The latest day that is complete.
  uint64_t baselineRows = 0;
  std::string baselineDigest;
};

/// One day of one run of a workflow.
struct Summary {
  std::string runKey;  ///< Stands for the workflow and the run id.
  std::string workflow;
  std::string runId;
  /// Of the models and days, for a run whose id the user did not choose. Otherwise empty.
  std::string commandHash;
  std::string day;
  SummaryState state = SummaryState::Running;
  std::string error;

  // By the server's clock.
  Instant updatedAt;
  Instant readAt;
};

/// The receipt for a retained generation, or for the images of an attempt.
struct Deletion {
  TableName relation;
  std::string kind;
  std::string id;  ///< The generation's UUID, or the attempt's key.
  bool done = false;
};

/// A refusal that trying again cannot lift.
class Blocked : public Error {
 public:
  /// `code` is a literal, for programs to tell refusals apart.
  Blocked(std::string_view code, const std::string& message)
      : Error(ErrorKind::Failed, message), code_(code) {}
  std::string_view code() const { return code_; }

 private:
  std::string_view code_;
};

inline constexpr std::string_view kBaselineDiffers = "BASELINE_DIFFERS";
inline constexpr std::string_view kBudgetExceeded = "BUDGET_EXCEEDED";
inline constexpr std::string_view kCommitUnknown = "COMMIT_UNKNOWN";
inline constexpr std::string_view kContractMismatch = "CONTRACT_MISMATCH";
inline constexpr std::string_view kModelRefused = "MODEL_REFUSED";
inline constexpr std::string_view kNotAdopted = "NOT_ADOPTED";
inline constexpr std::string_view kRelationDiverged = "RELATION_DIVERGED";
inline constexpr std::string_view kTargetDiverged = "TARGET_DIVERGED";

}  // namespace waybill
