#include "sets/set_status.h"

#include <algorithm>
#include <map>
#include <set>

#include "load/claims.h"
#include "sets/set_record.h"

namespace waybill::sets {
namespace {

using RunsAction = std::vector<RunStatus> (*)(const LoadJob&, Journal&);

std::vector<SetStatus> openSets(Journal& journal) {
  std::vector<SetStatus> sets;
  if (!journal.exists()) return sets;
  for (const RunRecord& run : journal.runs(0)) {
    const std::optional<SetRecord> record = SetRecord::read(journal, run.key);
    if (!record) continue;
    SetStatus& set = sets.emplace_back(SetStatus{{run}});
    for (const SetRecord::Table& table : record->tables) set.tables.push_back(table.name);
  }
  return sets;
}

/// A run id also stands for the open windows of its backfill.
TableRuns actOnTable(LoadJob job, RunsAction action, Servers& servers, const Cancellation& cancellation) {
  const auto sink = servers.at(job.target).sink(job.sinkOptions(), cancellation);
  TableRuns own{sink->resolveName()};
  const auto journal = sink->openJournal();
  std::set<std::string> ids{job.runId};
  if (!job.runId.empty() && journal->exists()) {
    for (const RunRecord& run : journal->runs(0)) {
      if (run.scope.window && run.runId == runIdOfWindow(job.runId, run.scope.window->start))
        ids.insert(run.runId);
    }
  }
  for (const std::string& id : ids) {
    job.runId = id;
    for (RunStatus& status : action(job, *journal)) own.runs.push_back(std::move(status));
  }
  return own;
}

void adviseOn(SetStatus& set, Journal& journal) {
  set.status.alive = isAlive(journal, set.status.run, false);
  set.status.advice =
      set.status.alive
          ? "it is running; wait for it, or stop its process"
          : "run it again to load what is missing, or `waybill abort` all its tables to start afresh";
}

void abortSet(SetStatus& set, const LoadJob& job, Journal& journal) {
  for (const RunStatus& status : abortRuns({.runId = set.status.run.runId, .lease = job.lease}, journal))
    set.status = status;
  if (set.status.run.closed)
    set.status.advice = "it is forgotten, so the same command loads every table afresh";
}

Statuses actOn(const LoadSet& set, bool abort, Servers& servers, const Cancellation& cancellation) {
  struct Place {
    LoadJob job;
    std::set<std::string> tables;
  };
  Statuses statuses;
  std::map<std::string, Place> places;
  for (const SetTable& table : set.tables) {
    const LoadJob job = table.job(std::nullopt);
    statuses.tables.push_back(actOnTable(job, abort ? abortRuns : listRuns, servers, cancellation));
    places.try_emplace(placeOf(job.target), Place{job})
        .first->second.tables.insert(comparableName(job.target.kind, statuses.tables.back().table));
  }
  if (!set.runId.empty()) return statuses;

  for (const auto& entry : places) {
    const Place& place = entry.second;
    const SetJournal own(servers.at(place.job.target), place.job.lockTimeout, cancellation);
    const auto isNamed = [&](const TableName& table) {
      return place.tables.contains(comparableName(place.job.target.kind, table));
    };
    for (SetStatus& open : openSets(*own.journal)) {
      if (abort ? !std::ranges::all_of(open.tables, isNamed) : std::ranges::none_of(open.tables, isNamed))
        continue;
      abort ? abortSet(open, place.job, *own.journal) : adviseOn(open, *own.journal);
      statuses.sets.push_back(std::move(open));
    }
  }
  return statuses;
}

}  // namespace

Statuses listRunsOf(const LoadSet& set, Servers& servers, const Cancellation& cancellation) {
  return actOn(set, false, servers, cancellation);
}

Statuses abortRunsOf(const LoadSet& set, Servers& servers, const Cancellation& cancellation) {
  return actOn(set, true, servers, cancellation);
}

std::vector<TableName> tablesOfOpenSets(const LoadJob& job, Servers& servers,
                                        const Cancellation& cancellation) {
  const SetJournal own(servers.at(job.target), job.lockTimeout, cancellation);
  std::vector<TableName> tables;
  for (const SetStatus& set : openSets(*own.journal))
    tables.insert(tables.end(), set.tables.begin(), set.tables.end());
  return tables;
}

}  // namespace waybill::sets
