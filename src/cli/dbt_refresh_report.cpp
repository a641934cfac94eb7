#include "cli/dbt_refresh_report.h"

#include <fmt/core.h>

#include <array>

#include "cli/json.h"
#include "core/number_text.h"

namespace waybill::cli {
namespace {

using refresh::Report;

template <class Enum, class... Names>
std::string pick(Enum value, Names... names) {
  return std::array{names...}.at(static_cast<size_t>(value));
}

std::string actionName(refresh::Collected::Action action) {
  return pick(action, "dropped", "would_drop", "kept");
}

std::string actionName(refresh::Adoption::Action action) {
  return pick(action, "compared", "loaded", "rebuilt", "unchanged");
}

std::string codeOf(const refresh::Failure& failure) {
  if (!failure.blockedAs.empty()) return failure.blockedAs;
  return pick(failure.kind, "CONFIGURATION", "BAD_ROWS", "SERVER_UNAVAILABLE", "BUSY", "FAILED",
              "INTERRUPTED");
}

std::string publicationOf(const Attempt& attempt) {
  if (attempt.newGeneration.empty()) return "";
  return attempt.rows == 0 ? "NOT_REQUIRED_EMPTY_SCOPE" : "EXCHANGED";
}

std::string targetName(const refresh::Model& model) {
  const TableName& table = model.publication.targetTable;
  return TableName{table.schema.empty() ? model.publication.target.database : table.schema, table.name}
      .describe();
}

/// A model that has no attempt was not invoked.
Json attemptJson(const refresh::Model& model, const std::string& day, const std::optional<Attempt>& stored) {
  const Attempt attempt = stored.value_or(Attempt());
  return {{"model", model.id},
          {"target", targetName(model)},
          {"day", day},
          {"attempt", orNull(attempt.key)},
          {"revision", stored ? Json(attempt.revision) : Json()},
          {"state", stored ? Json(nameOf(attempt.state)) : Json()},
          {"sql_server_outcome", nameOf(attempt.outcome)},
          {"publication", orNull(publicationOf(attempt))},
          {"rows", attempt.rows},
          {"inserted_rows", attempt.insertedRows},
          {"updated_rows", attempt.updatedRows},
          {"seal", orNull(attempt.seal)},
          {"restored", attempt.restored},
          {"old_generation", orNull(attempt.oldGeneration)},
          {"generation", orNull(attempt.newGeneration)},
          {"error", orNull(attempt.error)}};
}

Json jsonOf(const refresh::DaySummary& day) {
  const Summary& summary = day.summary;
  Json models = Json::array();
  for (const auto& [model, attempt] : day.models) models.push_back(attemptJson(*model, summary.day, attempt));
  return {{"workflow", summary.workflow},
          {"run_id", summary.runId},
          {"day", summary.day},
          {"state", nameOf(summary.state)},
          {"error", orNull(summary.error)},
          {"updated_at", formatInstant(summary.updatedAt)},
          {"models", models}};
}

Json jsonOf(const refresh::Adoption& adoption) {
  const Head& head = adoption.head;
  return {{"model", head.model},
          {"relation", head.relation.describe()},
          {"target", head.target.describe()},
          {"action", actionName(adoption.action)},
          {"created_relation", adoption.createdRelation},
          {"generation", head.generation.uuid},
          {"rows", head.baselineRows},
          {"digest", head.baselineDigest}};
}

Json jsonOf(const refresh::ModelStatus& status) {
  const refresh::Model& model = *status.model;
  const Head head = status.head.value_or(Head());
  const std::optional<Attempt>& open = status.openAttempt;
  return {{"model", model.id},
          {"workflow", status.workflow},
          {"relation", model.publication.sourceTable.describe()},
          {"target", targetName(model)},
          {"adopted", status.head.has_value()},
          {"generation", orNull(head.generation.uuid)},
          {"rows", head.rows},
          {"checkpoint", orNull(head.checkpoint)},
          {"open_attempt", open ? attemptJson(model, open->day, open) : Json()}};
}

Json jsonOf(const refresh::Collected& item) {
  return {{"model", item.model},
          {"kind", item.kind},
          {"id", item.id},
          {"action", actionName(item.action)},
          {"reason", orNull(item.reason)}};
}

Json jsonOf(const refresh::Failure& failure) {
  return {{"code", codeOf(failure)}, {"model", orNull(failure.model)}, {"message", failure.message}};
}

template <class Item>
Json listJson(const std::vector<Item>& items) {
  Json list = Json::array();
  for (const Item& item : items) list.push_back(jsonOf(item));
  return list;
}

std::string stateOf(const Report& report) {
  return report.failures.empty() ? "COMPLETE" : "INCOMPLETE";
}

Json reportJson(const Report& report, const RefreshView& view) {
  Json json{{"command", pick(view.command, "adopt", "refresh", "gc", "status")},
            {"ok", report.failures.empty()},
            {"errors", listJson(report.failures)},
            {"warnings", report.warnings}};
  switch (view.command) {
    case RefreshView::Command::Adopt: json["models"] = listJson(report.adoptions); break;
    case RefreshView::Command::Refresh:
      json.update({{"workflow", view.workflow},
                   {"run_id", orNull(report.runId)},
                   {"state", stateOf(report)},
                   {"summaries", listJson(report.summaries)},
                   {"gc", listJson(report.collected)}});
      break;
    case RefreshView::Command::Gc:
      json.update({{"dry_run", view.dryRun}, {"gc", listJson(report.collected)}});
      break;
    case RefreshView::Command::Status:
      json.update({{"models", listJson(report.models)}, {"summaries", listJson(report.summaries)}});
      break;
  }
  return json;
}

void describe(Page& page, const refresh::DaySummary& day) {
  const Summary& summary = day.summary;
  page.paragraph(
      fmt::format("{} {}, run {}: {}", summary.workflow, summary.day, summary.runId, nameOf(summary.state)));
  Page::Rows rows{{"model", "revision", "state", "SQL Server", "ClickHouse", "rows", "inserted", "updated"}};
  for (const auto& [model, stored] : day.models) {
    const Attempt attempt = stored.value_or(Attempt());
    rows.push_back({model->id, stored ? std::to_string(attempt.revision) : "",
                    stored ? std::string(nameOf(attempt.state)) : "", std::string(nameOf(attempt.outcome)),
                    publicationOf(attempt), formatCount(attempt.rows), formatCount(attempt.insertedRows),
                    formatCount(attempt.updatedRows)});
  }
  page.table(rows);
}

void describeAdoptions(Page& page, const Report& report) {
  page.title(fmt::format("{} adopted, {} failed", report.adoptions.size(), report.failures.size()));
  Page::Rows rows{{"model", "table", "target", "baseline", "rows", "generation"}};
  for (const auto& [model, action, created, head] : report.adoptions) {
    rows.push_back({head.model, head.relation.describe() + (created ? " (created)" : ""),
                    head.target.describe(), actionName(action), formatCount(head.baselineRows),
                    head.generation.uuid});
  }
  if (rows.size() > 1) page.table(rows);
}

void describeModels(Page& page, const Report& report) {
  page.title("dbt models");
  Page::Rows rows{{"model", "workflow", "target", "generation", "rows", "last day", "unfinished"}};
  std::vector<std::string> errors;
  for (const auto& [model, workflow, head, open] : report.models) {
    rows.push_back({model->id, workflow, targetName(*model), head ? head->generation.uuid : "not adopted",
                    head ? formatCount(head->rows) : "", head ? head->checkpoint : "",
                    open ? fmt::format("{} {}", open->day, nameOf(open->state)) : ""});
  }
  for (const refresh::DaySummary& day : report.summaries) {
    if (!day.summary.error.empty())
      errors.push_back(fmt::format("{}: {}", day.summary.day, day.summary.error));
  }
  page.table(rows);
  page.list(errors);
}

void describeCollected(Page& page, const Report& report) {
  Page::Rows rows{{"model", "what", "id", "action", "reason"}};
  for (const refresh::Collected& item : report.collected)
    rows.push_back({item.model, item.kind, item.id, actionName(item.action), item.reason});
  if (rows.size() > 1) page.table(rows);
}

}  // namespace

std::string refreshReport(const Report& report, const RefreshView& view, Format format) {
  if (format == Format::Json) return toText(reportJson(report, view));
  Page page(format);
  if (view.command == RefreshView::Command::Adopt) describeAdoptions(page, report);
  if (view.command == RefreshView::Command::Refresh)
    page.title(fmt::format("workflow {}: {}", view.workflow, stateOf(report)));
  if (view.command == RefreshView::Command::Gc)
    page.title(fmt::format("{} generations and images found{}", report.collected.size(),
                           view.dryRun ? "; this is a dry run" : ""));
  if (view.command == RefreshView::Command::Status) describeModels(page, report);
  for (const refresh::DaySummary& day : report.summaries) describe(page, day);
  describeCollected(page, report);
  return page.text();
}

std::string describeFailure(const refresh::Failure& failure) {
  return fmt::format("{}{}{}", failure.blockedAs.empty() ? "" : failure.blockedAs + ": ",
                     failure.model.empty() ? "" : failure.model + ": ", failure.message);
}

}  // namespace waybill::cli
