#include "sets/schedule.h"

#include <gmock/gmock.h>

namespace waybill::sets {
namespace {

using ::testing::ElementsAre;

std::vector<size_t> orderOf(size_t tables, const std::vector<Schedule::Dependency>& dependencies) {
  Schedule schedule(tables, dependencies, 1, 1);
  std::vector<size_t> order;
  while (const std::optional<size_t> table = schedule.next()) {
    order.push_back(*table);
    schedule.finish(*table);
  }
  return order;
}

int claimAll(Schedule& schedule, size_t table) {
  int claimed = 0;
  while (schedule.claimWorker(table)) ++claimed;
  return claimed;
}

TEST(Schedule, PutsDependenciesFirstAndBreaksCyclesInside) {
  EXPECT_THAT(orderOf(4, {{3, 0}, {3, 0}, {2, 2}}), ElementsAre(1, 2, 3, 0));
  EXPECT_THAT(orderOf(3, {{1, 0}, {1, 2}, {2, 1}}), ElementsAre(1, 0, 2));
}

TEST(Schedule, GivesWorkersToTablesThatWaitBeforeThoseThatRun) {
  Schedule schedule(3, {}, 2, 2);
  EXPECT_EQ(schedule.next(), 0);
  EXPECT_EQ(claimAll(schedule, 0), 0);
  EXPECT_EQ(schedule.next(), 1);
  schedule.finish(1);
  EXPECT_EQ(claimAll(schedule, 0), 0);
  EXPECT_EQ(schedule.next(), 2);
  schedule.finish(2);
  EXPECT_EQ(claimAll(schedule, 0), 1);
}

TEST(Schedule, SharesSpareWorkersEvenly) {
  Schedule schedule(2, {}, 2, 8);
  EXPECT_EQ(schedule.next(), 0);
  EXPECT_EQ(claimAll(schedule, 0), 3);
  EXPECT_EQ(schedule.next(), 1);
  EXPECT_EQ(claimAll(schedule, 1), 3);
  schedule.finish(0);
  EXPECT_EQ(claimAll(schedule, 1), 4);
  schedule.releaseWorkers(1);
  EXPECT_EQ(claimAll(schedule, 1), 7);
}

TEST(Schedule, GivesEveryWorkerToATableThatAllOthersWaitFor) {
  Schedule schedule(3, {{2, 0}, {2, 1}}, 3, 4);
  EXPECT_EQ(schedule.next(), 2);
  EXPECT_EQ(claimAll(schedule, 2), 3);
}

}  // namespace
}  // namespace waybill::sets
