#include "refresh/day_refresh.h"

#include <fmt/core.h>

#include "core/random_key.h"
#include "refresh/open_attempt.h"

namespace waybill::refresh {
namespace {

class DayRefresh {
 public:
  DayRefresh(Context& context, Claim& claim, const Model& model, const Summary& summary)
      : context_(context),
        model_(model),
        summary_(summary),
        budget_(model.budgets.time, claim.cancellation()),
        tables_(context, claim, model, budget_.cancellation()) {}

  void run() {
    try {
      withinBudget();
    } catch (const Error& error) {
      if (attempt_) attempt_->noteFailure(error);
      throw;
    }
  }

 private:
  void withinBudget() {
    try {
      head_ = tables_.requireHead();
      if (!finishEarlierAttempt()) makeAttempt();
    } catch (const Error&) {
      if (!attempt_ || !attempt_->record().mayHavePublished()) budget_.stop();
      throw;
    }
  }

  /// True if it was this run's, and is now complete.
  bool finishEarlierAttempt() {
    const std::optional<Attempt> open = context_.ask(&RefreshStore::openAttempt, tables_.relation());
    if (!open) return false;
    const bool isOurs = open->runKey == summary_.runKey && open->day == summary_.day;
    attempt_.emplace(tables_, head_, *open).settle();
    const Attempt& settled = attempt_->record();
    if (!settled.open) return isOurs && settled.state == AttemptState::Complete;

    checkTable();
    if (isOurs && settled.state != AttemptState::FailedPreCommit &&
        settled.modelHash == fingerprint(model_.sql)) {
      note("publishing the after image of the earlier attempt");
      tables_.checkTarget(head_);
      tables_.table->checkImages(settled);
      attempt_->publish(budget_);
      return true;
    }
    note(fmt::format("restoring the before image of the failed attempt at {}", settled.day));
    attempt_->undo();
    if (settled.day != summary_.day) attempt_->warnOfUndoing();
    return false;
  }

  void makeAttempt() {
    attempt_.reset();
    const int64_t revision =
        context_.ask(&RefreshStore::checkpoint, tables_.relation(), summary_.day).revision + 1;
    attempt_.emplace(tables_, head_,
                     Attempt{.key = randomKey(),
                             .relation = tables_.relation(),
                             .model = model_.id,
                             .modelHash = fingerprint(model_.sql),
                             .runKey = summary_.runKey,
                             .day = summary_.day,
                             .revision = revision,
                             .oldGeneration = head_.generation.uuid});
    note(fmt::format("revision {}", revision));
    checkTable();
    tables_.table->proveModel();
    tables_.checkTarget(head_);
    checkDay();
    attempt_->merge();
    attempt_->publish(budget_);
  }

  void checkTable() const {
    if (tables_.table->inspect() == head_.relationId) return;
    refuseRelation(fmt::format("table {} was dropped or built anew", tables_.relation().describe()));
  }

  void checkDay() const {
    const Comparison comparison = tables_.compare(summary_.day);
    if (comparison.equal) return;
    tables_.checkTarget(head_);
    refuseRelation(
        fmt::format("day {} was changed in SQL Server ({})", summary_.day, describeDifference(comparison)));
  }

  [[noreturn]] void refuseRelation(const std::string& change) const {
    throw Blocked(kRelationDiverged, change + ", as by `dbt run`, so the target has diverged from it. " +
                                         tables_.rebuildAdvice());
  }

  void note(const std::string& text) const {
    context_.note()(fmt::format("{} {}: {}", model_.id, summary_.day, text));
  }

  Context& context_;
  const Model& model_;
  const Summary& summary_;
  TimeBudget budget_;
  ModelTables tables_;
  Head head_;
  std::optional<OpenAttempt> attempt_;
};

}  // namespace

void refreshDay(Context& context, Claim& claim, const Model& model, const Summary& summary) {
  DayRefresh(context, claim, model, summary).run();
}

}  // namespace waybill::refresh
