#include "refresh/summaries.h"

#include <fmt/core.h>

#include "core/unicode.h"
#include "refresh/refresh.h"

namespace waybill::refresh {
namespace {

constexpr size_t kMostSummariesShown = 1000;

bool isSameTable(const TableName& one, const TableName& other) {
  return foldCase(one.schema) == foldCase(other.schema) && foldCase(one.name) == foldCase(other.name);
}

}  // namespace

std::string runKeyOf(const Workflow& workflow, const std::string& runId) {
  return fingerprint(fmt::format("{}:{}{}", workflow.name.size(), workflow.name, runId));
}

DaySummary withAttempts(Context& context, const Workflow& workflow, const Summary& summary) {
  std::vector<TableName> relations;
  relations.reserve(workflow.models.size());
  for (const Model& model : workflow.models) relations.push_back(model.publication.sourceTable);
  const std::vector<Attempt> attempts = context.ask(&RefreshStore::attemptsOf, summary, relations);
  DaySummary day{summary};
  for (const Model& model : workflow.models) {
    std::optional<Attempt>& latest = day.models.emplace_back(ModelDay{&model}).attempt;
    for (const Attempt& attempt : attempts) {
      // A complete attempt is its revision's last, whatever the server's clock has done.
      const bool isOver =
          latest && attempt.revision < latest->revision + (latest->state == AttemptState::Complete ? 1 : 0);
      if (!isOver && isSameTable(attempt.relation, model.publication.sourceTable)) latest = attempt;
    }
  }
  return day;
}

void readStatus(Context& context, const Workflow& workflow, const RefreshOrder& order) {
  context.attempt("", [&] {
    const bool exists = context.ask(&RefreshStore::exists);
    for (const Model& model : workflow.models) {
      ModelStatus status{&model, workflow.name};
      if (exists) status.head = context.ask(&RefreshStore::head, model.publication.sourceTable);
      if (status.head)
        status.openAttempt = context.ask(&RefreshStore::openAttempt, model.publication.sourceTable);
      context.report().models.push_back(std::move(status));
    }
    if (!exists) return;
    SummaryFilter filter{.workflow = workflow.name,
                         .limit = order.days.empty() && order.runId.empty() ? 1 : kMostSummariesShown};
    if (!order.runId.empty()) filter.runKey = runKeyOf(workflow, order.runId);
    if (!order.days.empty()) {
      filter.firstDay = order.days.front();
      filter.lastDay = order.days.back();
    }
    for (const Summary& summary : context.ask(&RefreshStore::summaries, filter))
      context.report().summaries.push_back(withAttempts(context, workflow, summary));
  });
}

}  // namespace waybill::refresh
