#include <fmt/core.h>

#include <algorithm>

#include "core/random_key.h"
#include "ports/journal_row.h"
#include "refresh/day_refresh.h"
#include "refresh/garbage.h"
#include "refresh/refresh.h"
#include "refresh/summaries.h"

namespace waybill::refresh {
namespace {

bool isIn(AttemptState state, const ModelDay& day) {
  return day.attempt && day.attempt->state == state;
}

class WorkflowRun {
 public:
  WorkflowRun(Context& context, Claim& claim, const Workflow& workflow, const RefreshOrder& order)
      : context_(context), report_(context.report()), claim_(claim), workflow_(workflow), order_(order) {}

  void run() {
    Summary summary{.workflow = workflow_.name, .runId = order_.runId};
    if (summary.runId.empty()) {
      summary.commandHash = commandHash();
      summary.runId = unfinishedRunId(summary.commandHash).value_or(randomKey());
    }
    summary.runKey = runKeyOf(workflow_, summary.runId);
    report_.runId = summary.runId;
    for (const std::string& day : order_.days) {
      summary.day = day;
      if (!refreshModels(summary)) return;
    }
  }

 private:
  std::string commandHash() const {
    std::string text = order_.days.front() + order_.days.back();
    for (const Model& model : workflow_.models) text += fingerprint(model.id) + fingerprint(model.sql);
    return fingerprint(text);
  }

  /// Without an id, a command goes on only with the last run over its days, if that was the same command, has
  /// not finished, and is recent enough for its rows to be wanted.
  std::optional<std::string> unfinishedRunId(const std::string& hash) {
    const SummaryFilter filter{.workflow = workflow_.name,
                               .firstDay = order_.days.front(),
                               .lastDay = order_.days.back(),
                               .limit = 1};
    for (const Summary& last : context_.ask(&RefreshStore::summaries, filter)) {
      const bool finished = last.day == order_.days.back() && last.state == SummaryState::Complete;
      const Int128 ageMillis = (last.readAt.nanos - last.updatedAt.nanos) / 1'000'000;
      if (last.commandHash != hash || finished ||
          ageMillis > workflow_.models.front().publication.resumeMaxAge.count())
        break;
      context_.note()(fmt::format("continuing run {}", last.runId));
      return last.runId;
    }
    return std::nullopt;
  }

  std::optional<Summary> stored(const Summary& summary) {
    const std::vector<Summary> found = context_.ask(
        &RefreshStore::summaries,
        SummaryFilter{.runKey = summary.runKey, .firstDay = summary.day, .lastDay = summary.day});
    return found.empty() ? std::nullopt : std::optional(found.front());
  }

  std::vector<const Model*> modelsToRun(const DaySummary& day) {
    // What made a model fail may have come through its parents, and have been corrected since.
    const bool startsOver = order_.runId.empty() && std::ranges::any_of(day.models, [](const ModelDay& one) {
                              return isIn(AttemptState::FailedPreCommit, one);
                            });
    std::vector<const Model*> models;
    for (const ModelDay& one : day.models) {
      if (startsOver || !isIn(AttemptState::Complete, one) ||
          !context_.ask(&RefreshStore::checkpoint, one.model->publication.sourceTable, day.summary.day)
               .stands) {
        models.push_back(one.model);
      } else {
        context_.note()(fmt::format("{} {}: already complete in this run", one.model->id, day.summary.day));
      }
    }
    return models;
  }

  void explainRetry(Failure& failure) const {
    if (order_.runId.empty() || failure.kind != ErrorKind::Value ||
        failure.model == workflow_.models.front().id)
      return;
    failure.message += ". If the rows come from a parent, run that again with a new --run-id";
  }

  bool refreshModels(Summary summary) {
    DaySummary day = withAttempts(context_, workflow_, summary);
    const std::vector<const Model*> models = modelsToRun(day);
    if (models.empty()) {
      if (const std::optional<Summary> last = stored(summary);
          last && last->state == SummaryState::Complete) {
        day.summary = *last;
        report_.summaries.push_back(day);
        return true;
      }
    }
    claim_.commit({.summary = summary});
    const bool done =
        std::ranges::all_of(models, [&](const Model* model) { return refreshModel(*model, summary); });
    summary.state = done ? SummaryState::Complete : SummaryState::Failed;
    if (!done) {
      Failure& failure = report_.failures.back();
      explainRetry(failure);
      summary.error = failure.model + ": " + failure.message;
    }
    const auto finish = [&] {
      claim_.commit({.summary = summary});
      report_.summaries.push_back(withAttempts(context_, workflow_, stored(summary).value()));
    };
    if (done) {
      finish();
    } else {
      context_.tidy("the summary could not be updated", finish);
    }
    return done;
  }

  bool refreshModel(const Model& model, const Summary& summary) {
    return context_.attempt(model.id, [&] {
      claim_.cancellation().check();
      withClaim(context_, model.publication.sourceTable, model.publication, [&](Claim& claim) {
        refreshDay(context_, claim, model, summary);
        if (!order_.collects) return;
        context_.tidy(model.id + ": old generations and images are left for a later run to drop",
                      [&] { collect(context_, &claim, model); });
        std::erase_if(report_.collected,
                      [](const Collected& item) { return item.action == Collected::Action::Kept; });
      });
    });
  }

  Context& context_;
  Report& report_;
  Claim& claim_;
  const Workflow& workflow_;
  const RefreshOrder& order_;
};

}  // namespace

void refreshWorkflow(Context& context, const Workflow& workflow, const RefreshOrder& order) {
  context.report().runId = order.runId;
  context.attempt("", [&] {
    if (!context.ask(&RefreshStore::exists))
      throw Blocked(kNotAdopted, "no model has a baseline yet; run `waybill dbt adopt`");
    // No table has this name. It keeps two runs of the workflow from writing one summary.
    const TableName name{std::string(kOwnSchema), "workflow_" + workflow.name};
    withClaim(context, name, workflow.models.front().publication,
              [&](Claim& claim) { WorkflowRun(context, claim, workflow, order).run(); });
  });
}

}  // namespace waybill::refresh
