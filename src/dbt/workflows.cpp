#include "dbt/workflows.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "core/unicode.h"

namespace waybill::dbt {
namespace {

std::set<std::string_view> ancestorsOf(const std::string& id, const Graph& graph) {
  std::set<std::string_view> ancestors;
  for (std::vector<const std::string*> pending{&id}; !pending.empty();) {
    const auto node = graph.nodes.find(*pending.back());
    pending.pop_back();
    if (node == graph.nodes.end()) continue;
    for (const std::string& parent : node->second.parents) {
      if (ancestors.insert(parent).second) pending.push_back(&parent);
    }
  }
  return ancestors;
}

/// `models` are one workflow's, by id.
void appendInOrder(const Graph& graph, std::map<std::string, ModelReview>& models,
                   std::vector<ModelReview>& ordered) {
  std::map<std::string, std::set<std::string_view>> waiting;
  for (const auto& [id, model] : models) {
    std::set<std::string_view>& ancestors = waiting[id] = ancestorsOf(id, graph);
    std::erase_if(ancestors, [&](std::string_view one) { return !models.contains(std::string(one)); });
  }
  while (!waiting.empty()) {
    auto next = std::ranges::find_if(waiting, [](const auto& entry) { return entry.second.empty(); });
    const bool inCycle = next == waiting.end();
    if (inCycle) next = waiting.begin();
    ModelReview& review = ordered.emplace_back(std::move(models.at(next->first)));
    if (inCycle) review.problems.push_back({"workflow", "its ancestors form a cycle", "remove one ref()"});
    waiting.erase(next);
    for (auto& [id, ancestors] : waiting) ancestors.erase(review.model.id);
  }
}

/// Without the profile, its name is all that is known of a server.
std::string serverOf(const ModelReview& review, const ProfileFile& file, Secret Profile::*server) {
  const auto profile = file.profiles.find(review.profile);
  return profile == file.profiles.end() ? review.profile : (profile->second.*server).reveal();
}

void checkTargets(const ProfileFile& profiles, std::vector<ModelReview>& models) {
  std::map<std::array<std::string, 3>, std::vector<ModelReview*>> targets;
  for (ModelReview& review : models) {
    const LoadJob& job = review.model.publication;
    if (job.targetTable.name.empty()) continue;
    const std::string& database =
        job.targetTable.schema.empty() ? job.target.database : job.targetTable.schema;
    targets[{serverOf(review, profiles, &Profile::targetServer), database, job.targetTable.name}].push_back(
        &review);
  }
  for (const auto& [target, rivals] : targets) {
    if (rivals.size() == 1) continue;
    for (ModelReview* review : rivals) {
      const ModelReview* other = rivals[review == rivals[0] ? 1 : 0];
      review->problems.push_back({"target",
                                  fmt::format("its target {} collides with that of {}",
                                              TableName{target[1], target[2]}.describe(), other->model.id),
                                  "give one of them another meta.dpone.publish.target.table"});
    }
  }
}

void checkDatabases(const ProfileFile& profiles, std::vector<ModelReview>& models) {
  std::map<std::string, const ModelReview*> firsts;
  const auto isResolved = [](const ModelReview& one) { return !one.model.publication.source.host.empty(); };
  for (ModelReview& review : models) {
    if (review.workflow.empty()) continue;
    const ModelReview& first = *firsts.emplace(review.workflow, &review).first->second;
    const bool serversDiffer = isResolved(first) && isResolved(review) &&
                               serverOf(first, profiles, &Profile::sourceServer) !=
                                   serverOf(review, profiles, &Profile::sourceServer);
    if (!serversDiffer && foldCase(first.model.database) == foldCase(review.model.database)) continue;
    review.problems.push_back(
        {"workflow",
         fmt::format("it is in another database than {}, which is also in the workflow {}", first.model.id,
                     review.workflow),
         "give each database a workflow of its own"});
  }
}

}  // namespace

void orderModels(const Graph& graph, std::vector<ModelReview>& models) {
  std::map<std::string, std::map<std::string, ModelReview>> workflows;
  for (ModelReview& review : models) {
    ModelReview& place = workflows[review.workflow][review.model.id];
    place = std::move(review);
  }
  models.clear();
  for (auto& [name, members] : workflows) appendInOrder(graph, members, models);
}

void checkTogether(const ProfileFile& profiles, std::vector<ModelReview>& models) {
  checkTargets(profiles, models);
  checkDatabases(profiles, models);
}

}  // namespace waybill::dbt
