#include "core/bounded_queue.h"

#include <gtest/gtest.h>

#include <future>
#include <memory>

#include "core/error.h"

namespace waybill {
namespace {

using namespace std::chrono_literals;

TEST(BoundedQueue, GivesWhatWasPushedInOrderAndThenTheEnd) {
  const Cancellation never;
  BoundedQueue<std::unique_ptr<int>> queue(2, never);
  auto giver = std::async(std::launch::async, [&] {
    for (int i = 0; i < 1000; ++i) queue.push(std::make_unique<int>(i));
    queue.close();
  });
  int taken = 0;
  while (const auto item = queue.pop()) EXPECT_EQ(**item, taken++);
  giver.get();
  EXPECT_EQ(taken, 1000);
}

TEST(BoundedQueue, AFullQueueHoldsTheGiverUntilThereIsRoom) {
  const Cancellation never;
  BoundedQueue<int> queue(1, never);
  queue.push(1);
  auto giver = std::async(std::launch::async, [&] { queue.push(2); });
  EXPECT_EQ(giver.wait_for(20ms), std::future_status::timeout);
  EXPECT_EQ(queue.pop(), 1);
  EXPECT_EQ(queue.pop(), 2);
}

TEST(BoundedQueue, CancellingTheParentEndsEveryWait) {
  Cancellation parent;
  const Cancellation child(&parent);
  BoundedQueue<int> full(1, child);
  BoundedQueue<int> empty(1, child);
  full.push(1);
  auto giver = std::async(std::launch::async, [&] { full.push(2); });
  auto taker = std::async(std::launch::async, [&] { empty.pop(); });
  EXPECT_EQ(taker.wait_for(20ms), std::future_status::timeout);
  parent.request();
  EXPECT_THROW(giver.get(), Error);
  EXPECT_THROW(taker.get(), Error);
}

}  // namespace
}  // namespace waybill
