#pragma once

#include "refresh/model_tables.h"
#include "refresh/time_budget.h"

namespace waybill::refresh {

/// Takes a model's one open attempt to its end. Each step is stored before the next begins, so another
/// process can go on from wherever this one stops. The arguments must outlive it.
class OpenAttempt {
 public:
  OpenAttempt(ModelTables& tables, Head& head, Attempt attempt)
      : tables_(tables), context_(tables.context), head_(head), attempt_(std::move(attempt)) {}

  const Attempt& record() const { return attempt_; }

  /// Stores the attempt, runs the model and upserts its day.
  void merge();
  /// Seals the after image, makes it the target's day, and completes the attempt.
  void publish(TimeBudget& budget);
  /// Stores why the attempt has stopped, if that can be done. A final failure before the commit ends it.
  void noteFailure(const Error& error);

  /// Finds out how far an attempt of an earlier process came. Completes it if it has published, and closes
  /// it if it has changed nothing. Throws Blocked if that cannot be proven.
  void settle();
  /// Follows `settle`. Puts the before image back, and closes the attempt.
  void undo();
  /// Follows `undo`, unless the day is run again at once.
  void warnOfUndoing() const;
  /// Closes the attempt as it is, because a new baseline takes its place.
  Attempt superseded() const;

 private:
  LoadJob loadJob() const;
  void store(AttemptState state);
  void settleMerge();
  /// False if the target is proven unchanged.
  bool completeIfPublished(const std::optional<LoadReport>& report);
  Succession readSuccession();
  void seal(const Digest& digest);
  void complete(const Generation& generation);
  void dropStages();

  ModelTables& tables_;
  Context& context_;
  Head& head_;
  Attempt attempt_;
};

}  // namespace waybill::refresh
