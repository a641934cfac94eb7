#include "sets/members.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "core/digest.h"
#include "load/claims.h"
#include "load/load_plan.h"

namespace waybill::sets {
namespace {

void addAllowances(const std::string& column, const ValueRules& rules, Definition& definition) {
  const auto add = [&](std::string_view rule, auto choice) {
    if (const int number = static_cast<int>(choice); number != 0)
      definition.allowances.insert(fmt::format("{}={} {}", rule, number, column));
  };
  add("rounding", rules.rounding);
  add("pad", rules.pad);
  add("offsets", rules.offsets);
  add("zero_dates", rules.zeroDates);
  add("empty_strings", rules.nullsEmptyStrings);
}

Definition definitionOf(const LoadJob& job) {
  Definition definition;
  std::string text;
  const auto add = [&](const std::string& part) { text += fmt::format("{}:{}", part.size(), part); };
  add(describeSource(job));
  add(job.timeZone.name());
  add(scopeOf(job).describe());
  // These may change what a query sees. Only `copy` needs empty targets, and it reads whole tables or none.
  if (!job.requireEmptyTarget) {
    add(job.source.user);
    for (const auto& [name, value] : job.source.settings) add(name + "=" + value);
  }
  // A table that was read without it has no use for it.
  if (job.sourceFinal) definition.allowances.insert("final");
  addAllowances("", job.rules, definition);
  for (const ColumnOptions& column : job.columns) {
    addAllowances(column.name, column.rules, definition);
    if (!column.exclude && column.rename.empty()) continue;
    add(column.name);
    add(column.exclude ? "" : column.rename);
  }
  definition.rows = fingerprint(text);
  return definition;
}

size_t positionOfTarget(const Endpoint& endpoint, std::vector<TargetServer>& targets) {
  const auto isIt = [&](const TargetServer& known) { return placeOf(known.endpoint) == placeOf(endpoint); };
  if (std::ranges::none_of(targets, isIt)) targets.push_back({endpoint});
  return std::ranges::find_if(targets, isIt) - targets.begin();
}

/// A server that cannot be asked must not keep the tables of other servers from loading.
TableName resolveTarget(const LoadJob& job, TargetServer& target, Servers& servers,
                        const Cancellation& cancellation) {
  try {
    if (!target.error) return servers.resolve(job.target, job.targetTable, cancellation);
  } catch (const Error& error) {
    target.error = error;
  }
  return job.targetTable;
}

void shareLimits(const LoadJob& job, Members& members) {
  members.workers = std::max(members.workers, job.limits.parallelism);
  members.lease = std::max(members.lease, job.lease);
  members.lockTimeout = std::max(members.lockTimeout, job.lockTimeout);
  members.memoryLimit = job.limits.memoryLimit;
  members.resumeMaxAge = job.resumeMaxAge;
}

}  // namespace

bool Definition::keeps(const Definition& earlier) const {
  return rows == earlier.rows && std::ranges::includes(allowances, earlier.allowances);
}

Members resolveMembers(const LoadSet& set, Servers& servers, const Cancellation& cancellation) {
  Members members;
  Problems problems;
  std::map<std::pair<size_t, std::string>, const SetTable*> taken;
  for (const SetTable& table : set.tables) {
    const LoadJob job = table.job(std::nullopt);
    shareLimits(job, members);
    const size_t target = positionOfTarget(job.target, members.targets);
    const Member& member = members.all.emplace_back(
        Member{.table = &table,
               .target = target,
               .name = resolveTarget(job, members.targets[target], servers, cancellation),
               .source = describeSource(job),
               .definition = definitionOf(job),
               .stepped = set.backfill && job.window,
               .replaces = !job.requireEmptyTarget,
               .loads = loadsOf(set, job).size()});
    const auto [first, isNew] =
        taken.emplace(std::pair(member.target, comparableName(job.target.kind, member.name)), &table);
    if (!isNew) {
      problems.add(fmt::format("{} and {} would both go into {}; give one of them another target",
                               first->second->selector, table.selector, member.name.describe()));
    }
    if (members.targets[target].error) continue;
    collectFailure(problems, [&] { refuseCopyOntoItself(job, servers, cancellation); });
    if (problems.kind() != ErrorKind::Usage) break;
  }
  fitBudget({.memoryLimit = members.memoryLimit}, problems);
  problems.throwIfAny();
  return members;
}

std::vector<std::optional<Interval>> loadsOf(const LoadSet& set, const LoadJob& whole) {
  if (!set.backfill || !whole.window) return {std::nullopt};
  const std::vector<Interval> windows = windowsOf(*set.backfill, whole.timeZone);
  return {windows.begin(), windows.end()};
}

}  // namespace waybill::sets
