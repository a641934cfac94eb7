#include "ports/threaded_read.h"

#include <gmock/gmock.h>

namespace waybill {
namespace {

using ::testing::ElementsAre;

PartReader batchesOf(size_t rows, size_t count) {
  return [=](const EmitBatch& emit, const Cancellation&) {
    const Batch batch{rows};
    for (size_t i = 0; i < count; ++i) emit(batch);
  };
}

size_t rowsIn(BatchStream& stream) {
  size_t rows = 0;
  while (const Batch* batch = stream.next()) rows += batch->rows;
  return rows;
}

TEST(ThreadedRead, GivesEveryBatchOnceAndThenChecksTheEnd) {
  const Cancellation never;
  int ends = 0;
  const auto stream = readOnThreads(
      {batchesOf(1, 500), batchesOf(1000, 300), batchesOf(0, 5)}, [&] { ++ends; }, {}, never);
  EXPECT_EQ(rowsIn(*stream), 300'500);
  EXPECT_EQ(ends, 1);
}

TEST(ThreadedRead, OneReadersFailureIsTheStreams) {
  const Cancellation never;
  const PartReader failing = [](const EmitBatch&, const Cancellation&) {
    throw Error(ErrorKind::Transient, "cut");
  };
  const auto stream = readOnThreads(
      {batchesOf(1, SIZE_MAX), failing}, [] { FAIL(); }, {}, never);
  EXPECT_THAT([&] { rowsIn(*stream); }, ::testing::ThrowsMessage<Error>(::testing::StrEq("cut")));
}

TEST(ThreadedRead, ACancelledReadNeverLooksWhole) {
  Cancellation cancellation;
  const auto stream = readOnThreads({batchesOf(1, SIZE_MAX), batchesOf(1, SIZE_MAX)}, {}, {}, cancellation);
  EXPECT_NE(stream->next(), nullptr);
  cancellation.request();
  EXPECT_THROW(rowsIn(*stream), Error);
}

TEST(ThreadedRead, KeysSplitIntoNoMorePartsThanAsked) {
  EXPECT_THAT(splitKeys(1, 100, 4), ElementsAre(26, 51, 76));
  EXPECT_THAT(splitKeys(5, 5, 4), ElementsAre());
  EXPECT_THAT(splitKeys(INT64_MIN, INT64_MAX, 2), ElementsAre(0));
}

}  // namespace
}  // namespace waybill
