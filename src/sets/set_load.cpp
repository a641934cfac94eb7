#include "sets/set_load.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "core/thread_group.h"
#include "load/load_plan.h"
#include "sets/member_load.h"
#include "sets/schedule.h"

namespace waybill::sets {
namespace {

/// Tables run side by side only while each can have this much of `memory_limit`.
constexpr uint64_t kLeastShare = 96 * Limits::kMiB;
constexpr const char* kRunAgain = "Run the same command again: it loads only what is missing.";

class SetLoad {
 public:
  explicit SetLoad(const SetContext& context) : context_(context) {}

  SetReport run() {
    try {
      proceed();
    } catch (const std::exception& error) {
      report_.failure = failureOf(error, started_ ? kRunAgain : "Nothing was loaded.");
    }
    noteTime();
    return std::move(report_);
  }

 private:
  struct Target {
    std::unique_ptr<SetRun> run;
    std::optional<LoadFailure> failure;
  };

  void noteTime() {
    report_.seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
  }

  void proceed() {
    members_ = resolveMembers(context_.set, context_.servers, context_.cancellation);
    report_.workers = members_.workers;
    report_.tablesAtOnce = static_cast<uint32_t>(std::clamp<uint64_t>(
        members_.memoryLimit / kLeastShare, 1, std::min<uint64_t>(members_.workers, members_.all.size())));
    for (const Member& member : members_.all) {
      report_.tables.push_back({member.table->selector, member.source, member.name.describe(), member.loads});
      context_.observer.progress.loads += member.loads;
    }
    for (size_t target = 0; target < members_.targets.size(); ++target) open(target);
    started_ = true;
    loadSideBySide();
    conclude();
  }

  void open(size_t position) {
    Target& target = targets_.emplace_back();
    Server& server = context_.servers.at(members_.targets[position].endpoint);
    try {
      if (const std::optional<Error>& error = members_.targets[position].error) throw Error(*error);
      addDependencies(position, server);
      if (!context_.set.runId.empty()) return;
      target.run = std::make_unique<SetRun>(context_.set, members_, position, server, context_.cancellation);
    } catch (const Error& error) {
      if (members_.targets.size() == 1) throw;
      target.failure = failureOf(error, "The target is unchanged.");
      return;
    }
    if (!target.run->resumedFrom() || report_.resumedFrom) return;
    report_.resumedFrom = target.run->resumedFrom();
    context_.observer.note(fmt::format("resuming the same command of {}, which did not finish",
                                       formatInstant(*report_.resumedFrom)));
  }

  /// A row can be published only after the one that it refers to.
  void addDependencies(size_t target, Server& server) {
    if (members_.all.size() == 1) return;
    const Database kind = members_.targets[target].endpoint.kind;
    std::map<std::string, size_t> positions;
    std::set<std::string> schemas;
    for (size_t i = 0; i < members_.all.size(); ++i) {
      if (members_.all[i].target != target) continue;
      positions.emplace(comparableName(kind, members_.all[i].name), i);
      schemas.insert(members_.all[i].name.schema);
    }
    for (const std::string& schema : schemas) {
      for (const ForeignKey& key : server.listForeignKeys(schema, context_.cancellation)) {
        const auto parent = positions.find(comparableName(kind, key.to));
        const auto child = positions.find(comparableName(kind, key.from));
        if (parent != positions.end() && child != positions.end())
          dependencies_.push_back({parent->second, child->second});
      }
    }
  }

  void loadSideBySide() {
    const uint32_t lanes = report_.tablesAtOnce;
    Schedule schedule(members_.all.size(), dependencies_, lanes, members_.workers);
    const auto work = [&] {
      while (const std::optional<size_t> table = schedule.next()) {
        load(*table, {members_.memoryLimit / lanes, [&] { return schedule.claimWorker(*table); },
                      [&] { schedule.releaseWorkers(*table); }});
        schedule.finish(*table);
      }
    };
    ThreadGroup threads(context_.cancellation);
    for (uint32_t lane = 1; lane < lanes; ++lane) threads.start(work);
    threads.runHere(work);
    threads.wait();
    threads.throwIfFailed();

    for (size_t table = 0; table < members_.all.size(); ++table) {
      if (lanes > 1 && lackedMemory(report_.tables[table]))
        load(table, {members_.memoryLimit, nullptr, [] {}});
    }
  }

  static bool lackedMemory(const TableReport& table) {
    return table.failure && table.failure->message.find("`memory_limit`") != std::string::npos;
  }

  void load(size_t position, const Share& share) {
    if (context_.cancellation.requested()) return;
    const Member& member = members_.all[position];
    const Target& target = targets_[member.target];
    TableReport& table = report_.tables[position];
    table.failure = target.failure;
    table.failedScope.reset();
    if (!table.failure) loadMember(context_, member, target.run.get(), share, table);
    if (!table.failure || table.failure->kind == ErrorKind::Interrupted) return;
    if (lackedMemory(table) && share.memoryLimit < members_.memoryLimit) {
      context_.observer.note(fmt::format(
          "{}: it needs more than its share of the memory, so it waits to run alone", table.target));
      return;
    }
    ++context_.observer.progress.failures;
    context_.observer.note("error: " + table.describeFailure("\n"));
  }

  void conclude() {
    const size_t done = report_.count(TableStatus::Published) + report_.count(TableStatus::Skipped);
    if (done == report_.tables.size()) {
      noteTime();
      context_.observer.saveEvidence(report_);
      for (const Target& target : targets_) {
        if (target.run) target.run->close("");
      }
      return;
    }
    context_.cancellation.check();
    const bool allRefused = std::ranges::all_of(report_.tables, [](const TableReport& table) {
      return table.publications.empty() && table.failure->kind == ErrorKind::Usage;
    });
    const std::string message = fmt::format("{} of {} table{} failed", report_.tables.size() - done,
                                            report_.tables.size(), report_.tables.size() == 1 ? "" : "s");
    report_.failure = allRefused ? LoadFailure{ErrorKind::Usage, message, "Nothing was loaded."}
                                 : LoadFailure{ErrorKind::Failed, message, kRunAgain};
    for (const Target& target : targets_) {
      if (!target.run) continue;
      // If the journal cannot be told, the run stays as after a kill, which serves as well.
      Problems ignored;
      collectFailure(ignored, [&] {
        allRefused && !target.run->resumedFrom() ? target.run->close(message) : target.run->suspend(message);
      });
    }
  }

  const SetContext& context_;
  const std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  Members members_;
  std::vector<Target> targets_;
  std::vector<Schedule::Dependency> dependencies_;
  SetReport report_;
  bool started_ = false;
};

}  // namespace

SetReport runSet(const LoadSet& set, Servers& servers, SetObserver& observer,
                 const Cancellation& cancellation) {
  const SetContext context{set, servers, observer, cancellation};
  return SetLoad(context).run();
}

}  // namespace waybill::sets
