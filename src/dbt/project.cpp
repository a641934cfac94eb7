#include "dbt/project.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/number_text.h"
#include "dbt/rules.h"
#include "dbt/staleness.h"
#include "dbt/workflows.h"

namespace waybill::dbt {
namespace {

namespace fs = std::filesystem;

/// dbt 1.5, which brought contracts.
constexpr int kOldestSchema = 9;

std::optional<std::string> noVariable(const std::string& /*name*/) {
  return std::nullopt;
}

std::string pathIn(const std::string& folder, const std::string& given, std::string_view usual) {
  return given.empty() ? (fs::path(folder) / usual).lexically_normal().string() : given;
}

class Reviewer {
 public:
  /// `selector` names the one model to review. Empty: those of the workflow that opt in.
  Reviewer(const ProjectArguments& arguments, std::string selector)
      : arguments_(arguments),
        selector_(std::move(selector)),
        review_{.manifest = pathIn(arguments.folder, arguments.manifest, "target/manifest.json"),
                .profiles = pathIn(arguments.folder, arguments.profiles, "waybill-profiles.yml")} {
    if (std::error_code error; !fs::is_directory(arguments.folder, error)) {
      throw Error(ErrorKind::Usage, fmt::format("{} is not a folder; name the one that holds dbt_project.yml",
                                                manifest::show(arguments.folder)));
    }
  }

  /// Without an environment, no connection has to resolve.
  Review run(bool allowEmpty, const manifest::Environment& environment = nullptr) {
    const bool readable = readManifest();
    const ProfileFile profiles =
        readProfileFile(review_.profiles, environment ? profilesInUse() : std::set<std::string>(),
                        environment ? environment : noVariable);
    for (const auto& [id, node] : graph_.nodes) {
      review_.modelCount += node.kind == "model" ? 1 : 0;
      if (node.publish || node.answersTo(selector_)) review_.models.push_back(reviewOf(node, profiles));
    }
    const bool needsProfiles = !allowEmpty || !review_.models.empty() || fs::exists(review_.profiles);
    orderModels(graph_, review_.models);
    checkTogether(profiles, review_.models);
    if (readable) selector_.empty() ? keepWorkflow(allowEmpty) : keepModel();
    if (needsProfiles) std::ranges::copy(profiles.problems, std::back_inserter(review_.problems));
    return std::move(review_);
  }

 private:
  bool readManifest() {
    if (std::error_code error; !fs::exists(review_.manifest, error)) {
      review_.problems.push_back({"manifest", "there is no " + review_.manifest,
                                  "run `dbt compile` in the project, or name the file with --manifest"});
      return false;
    }
    try {
      graph_ = readGraph(review_.manifest, selector_);
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::Usage) throw;
      review_.problems.push_back(
          {"manifest", error.what(), "use the manifest.json that `dbt compile` writes"});
      return false;
    }
    review_.dbtVersion = graph_.dbtVersion;
    checkOrigin();
    if (graph_.hasRunHooks)
      review_.notes.emplace_back("waybill does not run on-run-start and on-run-end hooks.");
    return true;
  }

  void checkOrigin() {
    const size_t version = graph_.schemaVersion.rfind("/v");
    if (version != std::string::npos &&
        std::strtol(&graph_.schemaVersion[version + 2], nullptr, 10) < kOldestSchema) {
      review_.problems.push_back(
          {"manifest", fmt::format("the manifest is from dbt {}, which has no contracts", graph_.dbtVersion),
           "compile with dbt 1.5 or later"});
    }
    if (graph_.adapter != "sqlserver") {
      review_.problems.push_back(
          {"adapter", "the manifest was compiled for the adapter " + manifest::show(graph_.adapter),
           "compile with dbt-sqlserver, by a dbt target of `type: sqlserver`"});
    }
    if (!arguments_.manifest.empty()) return;
    if (auto stale = findNewerFile(arguments_.folder, review_.manifest, graph_))
      review_.problems.push_back(*stale);
  }

  bool isChosen(const std::string& workflow) const {
    return arguments_.workflow.empty() || workflow == arguments_.workflow;
  }

  std::set<std::string> profilesInUse() const {
    std::set<std::string> names;
    for (const auto& [id, node] : graph_.nodes) {
      if (node.publish && isChosen(at(*node.publish, {"workflow"}).text))
        names.insert(at(*node.publish, {"profile"}).text);
    }
    return names;
  }

  ModelReview reviewOf(const Node& node, const ProfileFile& profiles) const {
    ModelReview review{
        .model = {.id = node.id, .database = node.database}, .file = node.file, .parents = node.parents};
    if (node.kind != "model") {
      review.problems.push_back({"not_sql",
                                 fmt::format("it is a {}, and only models are refreshed", node.kind),
                                 "publish a model that selects from it"});
      return review;
    }
    if (auto stale = findChangedCode(arguments_.folder, graph_, node)) review.problems.push_back(*stale);
    checkContract(node, review);
    checkCode(node, graph_, review);
    checkPublication(node, profiles, review);
    return review;
  }

  void keepWorkflow(bool allowEmpty) {
    for (const Node& node : graph_.disabled) {
      if (node.publish && !graph_.nodes.contains(node.id))
        review_.notes.push_back(node.id + " opts in, but is disabled in dbt, so it is not refreshed.");
    }
    std::set<std::string> names;
    for (const ModelReview& model : review_.models) {
      if (!model.workflow.empty()) names.insert(model.workflow);
    }
    // A model whose workflow cannot be read may belong to this one.
    std::erase_if(review_.models,
                  [&](const auto& model) { return !model.workflow.empty() && !isChosen(model.workflow); });
    if (!names.empty() && !arguments_.workflow.empty() && !names.contains(arguments_.workflow)) {
      review_.problems.push_back({"workflow",
                                  "no model is in the workflow " + manifest::show(arguments_.workflow),
                                  "use " + manifest::listAlternatives({names.begin(), names.end()})});
    } else if (review_.models.empty() && !allowEmpty) {
      review_.problems.push_back(
          {"no_models",
           fmt::format("no model opts in, of {} in the manifest", formatCount(review_.modelCount)),
           "`waybill dbt explain MODEL` says what a model needs, and `check --allow-empty` accepts having "
           "none"});
    }
  }

  void keepModel() {
    std::erase_if(review_.models,
                  [&](const auto& one) { return !graph_.nodes.at(one.model.id).answersTo(selector_); });
    if (review_.models.size() == 1) return;
    Finding finding{"model", "there is no model " + manifest::show(selector_)};
    manifest::Words names;
    if (!review_.models.empty()) {
      for (const ModelReview& one : review_.models) names.push_back(one.model.id);
      finding = {"model", manifest::show(selector_) + " is ambiguous",
                 "use " + manifest::listAlternatives(names)};
    } else if (std::ranges::any_of(graph_.disabled,
                                   [&](const Node& node) { return node.answersTo(selector_); })) {
      finding = {"model", manifest::show(selector_) + " is disabled in dbt", "remove its `enabled: false`"};
    } else {
      for (const auto& [id, node] : graph_.nodes) names.push_back(node.name);
      const std::string_view guess = manifest::closest(selector_, names);
      finding.fix = guess.empty() ? "`dbt ls` lists them" : fmt::format("did you mean '{}'?", guess);
    }
    review_.models.clear();
    review_.problems.push_back(std::move(finding));
  }

  const ProjectArguments& arguments_;
  std::string selector_;
  Review review_;
  Graph graph_;
};

bool isAboutCode(const Finding& finding) {
  return manifest::contains(
      {"stale", "not_compiled", "query", "this", "is_incremental", "hook", "merge_setting"}, finding.code);
}

}  // namespace

size_t Review::problemCount() const {
  size_t count = problems.size();
  for (const ModelReview& model : models) count += model.problems.size();
  return count;
}

Review checkProject(const ProjectArguments& arguments, bool allowEmpty) {
  return Reviewer(arguments, "").run(allowEmpty);
}

Review explainModel(const ProjectArguments& arguments, const std::string& selector) {
  if (selector.empty()) throw Error(ErrorKind::Usage, "MODEL is empty; give a model's name or id");
  return Reviewer(arguments, selector).run(false);
}

std::vector<refresh::Workflow> admitWorkflows(const ProjectArguments& arguments, Purpose purpose,
                                              const manifest::Environment& environment) {
  Review review = Reviewer(arguments, "").run(false, environment);
  Problems problems;
  const auto report = [&](const std::string& subject, const std::vector<Finding>& findings) {
    for (const Finding& finding : findings) {
      if (purpose == Purpose::Run || !isAboutCode(finding)) problems.add(subject + finding.describe());
    }
  };
  report("", review.problems);
  std::vector<refresh::Workflow> workflows;
  for (ModelReview& one : review.models) {
    report(one.model.id + ": ", one.problems);
    if (workflows.empty() || workflows.back().name != one.workflow) workflows.push_back({one.workflow});
    workflows.back().models.push_back(std::move(one.model));
  }
  problems.throwIfAny();
  return workflows;
}

}  // namespace waybill::dbt
