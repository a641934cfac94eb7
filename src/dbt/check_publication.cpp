#include <fmt/core.h>

#include <algorithm>

#include "clickhouse/sql.h"
#include "core/unicode.h"
#include "dbt/rules.h"
#include "dbt/settings_schema.h"
#include "manifest/schema_check.h"
#include "manifest/sections.h"
#include "ports/journal_row.h"

namespace waybill::dbt {
namespace {

using manifest::Field;
using refresh::ContractColumn;

constexpr size_t kMaxNameLength = 64;

/// The settings at their place in the model, so that messages give their whole path.
YamlNode checkedSettings(const YamlNode& publish, manifest::Report& report) {
  constexpr std::string_view kPath = "meta.dpone.publish";
  YamlNode root{.shape = YamlNode::Shape::Map, .children = {publish}};
  root.children[0].key = kPath;
  manifest::Key schema{.kind = manifest::Key::Kind::Section, .keys = {publishSchema()}};
  schema.keys[0].name = kPath;
  try {
    manifest::checkAgainstSchema(schema, root, report);
  } catch (const Error&) {
    // The report is full.
    root.children[0].reported = true;
  }
  return root;
}

void takeProfile(const Node& node, const Profile& profile, ModelReview& review) {
  refresh::Model& model = review.model;
  model.publication = profile.job;
  model.budgets = profile.budgets;
  model.retention = profile.retention;
  std::string& database = model.publication.source.database;
  if (!database.empty() && foldCase(database) != foldCase(node.database)) {
    review.problems.push_back(
        {"database",
         fmt::format("it was compiled for the database {}, and the profile {} connects to {}", node.database,
                     review.profile, database),
         "compile with the dbt target of that database, or correct the profile"});
  }
  if (database.empty()) database = node.database;
}

const Profile* findProfile(const ProfileFile& file, ModelReview& review) {
  const auto found = file.profiles.find(review.profile);
  if (found != file.profiles.end()) return &found->second;
  if (!file.readable || review.profile.empty()) return nullptr;
  manifest::Words names;
  for (const auto& [name, profile] : file.profiles) names.push_back(name);
  review.problems.push_back(
      {"profile", "the profile file has no profile " + manifest::show(review.profile),
       names.empty() ? "add it" : "add it, or use " + manifest::listAlternatives(names)});
  return nullptr;
}

/// A month to a partition keeps parts few. The event time comes first, so that a day is one range in it.
TableDesign designOf(const Field& choices, const refresh::Model& model) {
  TableDesign design{.key = model.key,
                     .orderBy = choices["order_by"].texts(),
                     .partitionBy = choices["partition_by"].text()};
  for (const std::string& item : design.orderBy) {
    if (manifest::isWord(item, "_") && findNamed(model.columns, item, &ContractColumn::name) == nullptr)
      choices["order_by"].complain(fmt::format("has {}, which is not among the model's columns", item));
  }
  if (model.eventTime.empty()) return design;
  if (design.partitionBy.empty())
    design.partitionBy = fmt::format("toYYYYMM({})", clickhouse::quoteName(model.eventTime));
  if (design.orderBy.empty()) {
    design.orderBy = model.key;
    std::ranges::stable_partition(design.orderBy, [&](const auto& name) { return name == model.eventTime; });
  }
  return design;
}

void checkColumnOptions(const Field& columns, const refresh::Model& model) {
  for (const Field& column : columns.children()) {
    if (findNamed(model.columns, column.key(), &ContractColumn::name) == nullptr)
      column.complain("is not among the model's columns");
  }
}

void checkPlaces(const LoadJob& job, ModelReview& review) {
  const std::string& database = job.targetTable.schema.empty() ? job.target.database : job.targetTable.schema;
  if (foldCase(job.sourceTable.schema) == kOwnSchema || database == kOwnSchema) {
    review.problems.push_back(
        {"target", "its table would be in `waybill`, where waybill keeps its own", "choose another schema"});
  }
}

}  // namespace

void checkPublication(const Node& node, const ProfileFile& profiles, ModelReview& review) {
  manifest::Report report("");
  YamlNode root = checkedSettings(node.publish.value_or(YamlNode()), report);
  const Field publish = Field(root, report).children().at(0);
  if (!node.publish) {
    review.problems.push_back(
        {"publish", "it does not opt in",
         "set `meta: {dpone: {publish: {enabled: true, profile: NAME, workflow: NAME}}}`"});
  } else if (node.publish->key != "publish") {
    review.problems.push_back({"publish", fmt::format("its meta has {}", manifest::show(node.publish->key)),
                               "write `meta: {dpone: {publish: ...}}`"});
  }
  for (const std::string_view name : {"enabled", "profile", "workflow"}) {
    if (node.publish && !publish[name].given()) publish[name].complain("is required");
  }
  review.profile = publish["profile"].text();
  review.workflow = publish["workflow"].text();
  if (publish["workflow"].isText() &&
      (!manifest::isWord(review.workflow, "_.-") || review.workflow.size() > kMaxNameLength))
    publish["workflow"].complain(
        fmt::format("must be at most {} ASCII letters, digits and _ . -", kMaxNameLength));

  const Profile* profile = findProfile(profiles, review);
  if (profile != nullptr) takeProfile(node, *profile, review);
  LoadJob& job = review.model.publication;
  job.name = node.label();
  job.sourceTable = node.relation;
  const Field target = publish["target"];
  if (target["schema"].isText()) job.targetTable.schema = target["schema"].text();
  job.targetTable.name = target["table"].isText() ? target["table"].text() : node.relation.name;
  checkPlaces(job, review);
  job.design = designOf(publish["physical_design"], review.model);
  checkColumnOptions(publish["columns"], review.model);
  if (profile != nullptr) root.children[0].children.push_back(profile->columnDefaults);
  manifest::readColumns(publish, job);

  const Problems problems = report.problems();
  for (const std::string& message : problems.messages()) review.problems.push_back({"publish", message});
}

}  // namespace waybill::dbt
