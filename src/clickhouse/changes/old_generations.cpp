#include "clickhouse/changes/old_generations.h"

#include <fmt/core.h>

#include "clickhouse/attempts.h"
#include "clickhouse/mirror_mark.h"

namespace waybill::clickhouse {
namespace {

constexpr std::chrono::milliseconds kFirstWait{500};
constexpr std::chrono::milliseconds kLookAgainAfter{50};
constexpr std::chrono::seconds kRetryInterval{5};
/// No query takes this long to find its tables.
constexpr std::chrono::minutes kLongestWait{10};

}  // namespace

void OldGenerations::retire(Link& link, std::vector<TableName> generations, std::chrono::seconds age) {
  if (generations.empty()) return;
  // Whoever renamed a mirror has kept its rows.
  for (const TextRow& row : link.query({"SELECT engine, comment FROM system.tables WHERE engine = 'View' AND "
                                        "startsWith(comment, {mark:String})",
                                        {{"mark", std::string(MirrorMark::kOpening)}}})) {
    if (const auto mark = MirrorMark::of(row.text("engine"), row.text("comment")))
      std::erase(generations, TableName{mirror_.schema, mark->generation});
  }
  generations_.insert(generations_.end(), generations.begin(), generations.end());
  retiredAt_ = Clock::now();
  deadline_ = retiredAt_ + kLongestWait - age;
  while (!tryDrop(link) && Clock::now() < retiredAt_ + kFirstWait)
    link.cancellation().sleepFor(kLookAgainAfter);
}

void OldGenerations::dropIfDue(Link& link) {
  if (!generations_.empty() && Clock::now() > lastTry_ + kRetryInterval) tryDrop(link);
}

bool OldGenerations::tryDrop(Link& link) {
  lastTry_ = Clock::now();
  const Query earlierQueries{
      "SELECT 1 FROM system.processes WHERE elapsed >= {since:Float64} AND http_user_agent != 'waybill' AND "
      "(read_rows = 0 OR position(query, {name:String}) > 0) LIMIT 1",
      {{"since", fmt::format("{:f}", std::chrono::duration<double>(lastTry_ - retiredAt_).count())},
       {"name", mirror_.name}}};
  if (lastTry_ < deadline_ && !link.query(earlierQueries).empty()) return false;
  dropTables(link, std::exchange(generations_, {}));
  return true;
}

}  // namespace waybill::clickhouse
