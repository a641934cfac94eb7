#include "cli/dbt_check.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "cli/json.h"
#include "core/number_text.h"

namespace waybill::cli {
namespace {

using dbt::Finding;
using dbt::ModelReview;
using dbt::Review;
using std::chrono::milliseconds;

std::string relationOf(const refresh::Model& model) {
  return fmt::format("{}.{}", model.database, model.publication.sourceTable.describe());
}

/// As a profile would write it.
std::string asInProfile(milliseconds span) {
  const auto units = std::to_array<std::pair<int64_t, char>>(
      {{86'400'000, 'd'}, {3'600'000, 'h'}, {60'000, 'm'}, {1000, 's'}});
  for (const auto& [length, unit] : units) {
    if (span.count() % length == 0) return fmt::format("{}{}", span.count() / length, unit);
  }
  return fmt::format("{}ms", span.count());
}

double spanSeconds(milliseconds span) {
  return std::chrono::duration<double>(span).count();
}

bool isAdmitted(const ModelReview& model, const Review& review) {
  return model.problems.empty() && review.problems.empty();
}

Json findingsJson(const std::vector<Finding>& findings) {
  Json list = Json::array();
  for (const Finding& one : findings)
    list.push_back({{"code", one.code}, {"message", one.message}, {"fix", orNull(one.fix)}});
  return list;
}

Json modelJson(const ModelReview& one, const Review& review) {
  const refresh::Model& model = one.model;
  const LoadJob& job = model.publication;
  return {{"model", model.id},
          {"file", one.file},
          {"admitted", isAdmitted(one, review)},
          {"workflow", orNull(one.workflow)},
          {"profile", orNull(one.profile)},
          {"relation", relationOf(model)},
          {"target", job.targetTable.describe()},
          {"key", model.key},
          {"event_time", orNull(model.eventTime)},
          {"problems", findingsJson(one.problems)},
          {"notes", one.notes}};
}

Json detailsJson(const ModelReview& one) {
  const refresh::Model& model = one.model;
  Json columns = Json::array();
  for (const refresh::ContractColumn& column : model.columns)
    columns.push_back({{"name", column.name}, {"type", orNull(column.type)}, {"not_null", column.notNull}});
  const refresh::Budgets& budgets = model.budgets;
  return {{"columns", columns},
          {"parents", one.parents},
          {"partition_by", orNull(model.publication.design.partitionBy)},
          {"order_by", model.publication.design.orderBy},
          {"budgets",
           {{"rows", orNull(budgets.rows)},
            {"shadow_bytes", orNull(budgets.shadowBytes)},
            {"seconds", budgets.time ? Json(spanSeconds(*budgets.time)) : Json()}}},
          {"retention",
           {{"generation_seconds", spanSeconds(model.retention.generations)},
            {"image_seconds", spanSeconds(model.retention.images)}}},
          {"sql", orNull(model.sql)}};
}

Json reviewJson(std::string_view command, const Review& review) {
  Json models = Json::array();
  for (const ModelReview& one : review.models) models.push_back(modelJson(one, review));
  return {{"command", command},
          {"ok", review.problemCount() == 0},
          {"manifest", review.manifest},
          {"profiles", review.profiles},
          {"dbt_version", orNull(review.dbtVersion)},
          {"problems", findingsJson(review.problems)},
          {"notes", review.notes},
          {"models", models}};
}

std::vector<std::string> linesOf(const std::vector<Finding>& findings,
                                 const std::vector<std::string>& notes) {
  std::vector<std::string> lines;
  lines.reserve(findings.size() + notes.size());
  for (const Finding& one : findings) lines.push_back(fmt::format("{}: {}", one.code, one.describe()));
  for (const std::string& note : notes) lines.push_back("Note: " + note);
  return lines;
}

std::string checkPage(const Review& review, Format format) {
  Page page(format);
  const size_t problems = review.problemCount();
  page.title(problems == 0
                 ? fmt::format("dbt check passed: {} admitted", counted(review.models.size(), "model"))
                 : fmt::format("dbt check failed: {}", counted(problems, "problem")));
  page.list(linesOf(review.problems, review.notes));
  Page::Rows rows{{"workflow", "model", "event time", "target", "verdict"}};
  for (const ModelReview& one : review.models) {
    const std::string verdict = isAdmitted(one, review) ? "admitted"
                                : one.problems.empty()  ? "no problem of its own"
                                                        : counted(one.problems.size(), "problem");
    rows.push_back({one.workflow, one.model.id, one.model.eventTime,
                    one.model.publication.targetTable.describe(), verdict});
  }
  if (!review.models.empty()) page.table(rows);
  for (const ModelReview& one : review.models) {
    if (one.problems.empty() && one.notes.empty()) continue;
    page.paragraph(fmt::format("{} ({})", one.model.id, one.file));
    page.list(linesOf(one.problems, one.notes));
  }
  return page.text();
}

std::string describeBudgets(const refresh::Budgets& budgets) {
  return fmt::format("rows {}, shadow {}, time {}", budgets.rows ? formatCount(*budgets.rows) : "unlimited",
                     budgets.shadowBytes ? formatBytes(*budgets.shadowBytes) : "unlimited",
                     budgets.time ? asInProfile(*budgets.time) : "unlimited");
}

Page::Rows factsOf(const ModelReview& one, const Review& review) {
  const refresh::Model& model = one.model;
  const TableDesign& design = model.publication.design;
  const auto joined = [](const std::vector<std::string>& items) {
    return fmt::format("{}", fmt::join(items, ", "));
  };
  Page::Rows facts{{"file", one.file},
                   {"workflow", one.workflow},
                   {"profile", one.profile},
                   {"parents", joined(one.parents)},
                   {"SQL Server table", relationOf(model)},
                   {"ClickHouse table", model.publication.targetTable.describe()},
                   {"partition by", design.partitionBy},
                   {"order by", joined(design.orderBy)},
                   {"key", joined(model.key)},
                   {"event time", model.eventTime}};
  if (isAdmitted(one, review)) {
    facts.insert(
        facts.end(),
        {{"scope", "one UTC day, [start, end)"},
         {"replay", "upsert only: a row that the model no longer gives stays"},
         {"budgets", describeBudgets(model.budgets)},
         {"retention", fmt::format("generations {}, images {}", asInProfile(model.retention.generations),
                                   asInProfile(model.retention.images))},
         {"at run time",
          "proves that it does not read its own table, and that keys are unique and not NULL"}});
  }
  std::erase_if(facts, [](const auto& fact) { return fact[1].empty(); });
  return facts;
}

std::string explainPage(const Review& review, const std::string& selector, Format format) {
  Page page(format);
  if (review.models.empty()) {
    page.title(selector + " cannot be explained");
    page.list(linesOf(review.problems, review.notes));
    return page.text();
  }
  const ModelReview& one = review.models[0];
  page.title(fmt::format("{} is {}", one.model.id, isAdmitted(one, review) ? "admitted" : "not admitted"));
  page.list(linesOf(review.problems, review.notes));
  page.list(linesOf(one.problems, one.notes));
  page.facts(factsOf(one, review));
  Page::Rows columns{{"column", "type", "role"}};
  for (const refresh::ContractColumn& column : one.model.columns) {
    const bool inKey = std::ranges::count(one.model.key, column.name) > 0;
    columns.push_back({column.name, column.type + (column.notNull ? " NOT NULL" : ""),
                       column.name == one.model.eventTime ? "event time"
                       : inKey                            ? "key"
                                                          : "value"});
  }
  if (!one.model.columns.empty()) page.table(columns);
  return page.text();
}

}  // namespace

std::vector<refresh::Workflow> admitWorkflows(const dbt::ProjectArguments& arguments, dbt::Purpose purpose) {
  return dbt::admitWorkflows(arguments, purpose, manifest::processEnvironment());
}

int dbtCheckCommand(const dbt::ProjectArguments& arguments, bool allowEmpty, Format format) {
  const Review review = dbt::checkProject(arguments, allowEmpty);
  printResult(format == Format::Json ? toText(reviewJson("check", review)) : checkPage(review, format));
  return review.problemCount() == 0 ? kDone : kFailed;
}

int dbtExplainCommand(const dbt::ProjectArguments& arguments, const std::string& model, Format format) {
  const Review review = dbt::explainModel(arguments, model);
  if (format == Format::Json) {
    Json report = reviewJson("explain", review);
    if (!review.models.empty()) report["models"][0].update(detailsJson(review.models[0]));
    printResult(toText(report));
  } else {
    printResult(explainPage(review, model, format));
  }
  return review.problemCount() == 0 ? kDone : kFailed;
}

}  // namespace waybill::cli
