#include "clickhouse/changes/claim.h"

#include <fmt/core.h>

#include "clickhouse/attempts.h"

namespace waybill::clickhouse {
namespace {

constexpr int kQueryIdInUse = 216;
constexpr std::chrono::milliseconds kAskAgainAfter{20};
/// The server may keep a query's id for a moment after its reply.
constexpr std::chrono::milliseconds kLeastPatience{2000};

}  // namespace

Claim::Claim(const StreamTables& tables, std::chrono::milliseconds lockTimeout)
    : tables_(tables),
      patience_(std::max(lockTimeout, kLeastPatience)),
      queryId_(tables.prefix() + "write") {}

template <class Step>
auto Claim::inTurn(Link& link, Step step) const {
  const auto deadline = std::chrono::steady_clock::now() + patience_;
  for (;; link.cancellation().sleepFor(kAskAgainAfter)) {
    try {
      return step();
    } catch (const ServerError& error) {
      if (error.code() != kQueryIdInUse) throw;
    }
    if (std::chrono::steady_clock::now() < deadline) continue;
    throw Error(
        ErrorKind::LockTimeout,
        fmt::format("an earlier run is still writing to {}, in query {}; try again once that has ended",
                    tables_.target().describe(), queryId_));
  }
}

Sighting Claim::take(Link& link) {
  name_ = tables_.newName(Role::Claim);
  link.execute({fmt::format("CREATE VIEW {} AS SELECT 1 AS held", quoteTable(name_))});
  std::vector<TableName> rivals = tables_.namesOf(Role::Claim, look(link));
  std::erase(rivals, name_);
  dropTables(link, rivals);

  // A rival can use only those tables that it had created while its claim stood.
  const Sighting left = look(link);
  dropTables(link, tables_.namesOf(Role::Scratch, left));
  for (const TableName& stage : tables_.namesOf(Role::Stage, left))
    renameTable(link, stage, tables_.as(Role::Retired, stage.name));

  const TextRow turn = inTurn(link, [&] {
    return link.queryRow(
        {.sql = "SELECT queryID()", .id = queryId_, .settings = {{"replace_running_query", "0"}}});
  });
  if (turn.first() != queryId_) {
    throw Error(ErrorKind::Usage,
                fmt::format("something between waybill and {} replaces query ids, which keep two runs of a "
                            "stream apart; connect to the server itself",
                            link.pool().endpoint().describe()));
  }
  return look(link);
}

Sighting Claim::look(Link& link) const {
  Sighting sighting = tables_.look(link);
  if (sighting.find(name_.name) == nullptr) {
    throw Error(ErrorKind::Failed,
                fmt::format("another process has taken target {} over; let only one run a stream",
                            tables_.target().describe()));
  }
  return sighting;
}

std::string Claim::condition() const {
  return fmt::format("(SELECT held FROM {}) = 1", quoteTable(name_));
}

uint64_t Claim::execute(Link& link, Query statement, std::span<const std::string_view> data) const {
  statement.id = queryId_;
  statement.settings["replace_running_query"] = "0";
  statement.settings["deduplicate_insert_select"] = "disable";
  return inTurn(link, [&] { return link.execute(statement, data); });
}

}  // namespace waybill::clickhouse
