#include "replicate/table_shape.h"

#include <gmock/gmock.h>

#include "core/widening.h"

namespace waybill::replicate {
namespace {

using Change = ShapeChange::Kind;

const ColumnType kInt = ColumnType::integer(INT32_MIN, INT32_MAX);
const ColumnType kBigInt = ColumnType::integer(INT64_MIN, INT64_MAX);

ColumnType decimal(int precision, int scale) {
  return ColumnType::decimal(precision, scale);
}

ColumnType text(uint32_t maxBytes, int codePage, bool fixedLength = false) {
  return {.kind = Kind::Text, .maxBytes = maxBytes, .codePage = codePage, .fixedLength = fixedLength};
}

ColumnType clock(int scale, TimeGrid grid = TimeGrid::EveryTick) {
  ColumnType type = ColumnType::timestamp(scale, 0, 4'000'000'000 * powerOfTen(scale));
  type.grid = grid;
  return type;
}

TEST(HoldsAll, OnlyWhereNoValueChanges) {
  const std::pair<ColumnType, ColumnType> wideAndNarrow[] = {
      {kBigInt, kInt},
      {decimal(12, 2), kInt},
      {decimal(12, 4), decimal(10, 2)},
      {decimal(65, 10), decimal(38, 10)},
      {ColumnType::of(Kind::Float64), ColumnType::of(Kind::Float32)},
      {clock(7), clock(3)},
      {clock(0), ColumnType::date(0, 40'000)},
      {text(20, 1252), text(10, 1252)},
      {text(20, ColumnType::kUtf16), text(10, 1252)},
      {text(0, 1252), text(10, 1252, true)},
  };
  for (const auto& [wide, narrow] : wideAndNarrow) {
    EXPECT_TRUE(holdsAll(wide, narrow));
    EXPECT_FALSE(holdsAll(narrow, wide));
  }
  const std::pair<ColumnType, ColumnType> neither[] = {
      {decimal(10, 4), decimal(10, 2)},
      {ColumnType::of(Kind::Float64), kBigInt},
      {clock(7), clock(3, TimeGrid::ThreeHundredth)},
      {text(10, 1251), text(10, 1252)},
      {text(20, 1252, true), text(10, 1252, true)},
      {text(0, 1252), kInt},
  };
  for (const auto& [one, other] : neither) EXPECT_FALSE(holdsAll(one, other) || holdsAll(other, one));
}

TableShape shapeWith(const std::vector<std::pair<std::string, ColumnType>>& columns,
                     const LoadJob& load = {}) {
  SourceTable table{.design = {.key = {columns[0].first}, .keyIsUnique = true}};
  for (const auto& [name, type] : columns) table.columns.push_back({name, "", type});
  Problems problems;
  TableShape shape = shapeOf({}, load, table, false, problems);
  EXPECT_TRUE(problems.empty());
  return shape;
}

TEST(CompareShapes, TellsWhatCanBeFollowed) {
  const TableShape first = shapeWith({{"id", kInt}, {"v", decimal(10, 2)}});
  const Checkpoint before =
      Checkpoint::fromJson(Checkpoint{.columns = first.stored(), .key = first.keyNames()}.toJson());
  const auto change = [&](const TableShape& now) { return compareShapes(before, now).kind; };

  EXPECT_EQ(change(first), Change::None);
  EXPECT_EQ(change(shapeWith({{"id", kBigInt}, {"v", decimal(10, 2)}})), Change::Widened);
  EXPECT_EQ(change(shapeWith({{"id", kBigInt}, {"v", decimal(10, 2)}, {"w", kInt}})), Change::Extended);
  EXPECT_EQ(
      change(shapeWith({{"id", kInt}, {"v", decimal(10, 2)}}, {.columns = {{.name = "v", .exclude = true}}})),
      Change::Extended);
  EXPECT_EQ(change(shapeWith({{"id", kInt}, {"v", decimal(10, 1)}, {"w", kInt}})), Change::Lossy);
  EXPECT_EQ(change(shapeWith({{"id", kInt}})), Change::Lossy);
  EXPECT_EQ(change(shapeWith({{"v", decimal(10, 2)}, {"id", kInt}})), Change::Lossy);
}

TEST(Checkpoint, FormatOneOpens) {
  const std::string stored =
      R"({"awaits_snapshot":false,"backend":"change_tracking","columns":[{"name":"at","options":"00000",)"
      R"("target":"seen","type":"datetime","values":{"code_page":65001,"grid":"three_hundredth",)"
      R"("kind":"timestamp","max":"4000000000000","max_bytes":0,"max_characters":0,"min":"0","precision":0,)"
      R"("scale":3}}],"context":"c","database":"erp","follows_snapshot":true,"format_version":1,"key":["at"],)"
      R"("may_overlap":false,"offset":"0","schema":"dbo","table":"t"})";
  const Checkpoint checkpoint = Checkpoint::fromJson(stored);
  EXPECT_EQ(checkpoint.backend, Backend::ChangeTracking);
  EXPECT_EQ(checkpoint.position, (Position{"0", "c"}));
  EXPECT_EQ(checkpoint.columns.at(0).type, clock(3, TimeGrid::ThreeHundredth));
  EXPECT_EQ(checkpoint.toJson(), stored);
  EXPECT_THROW(Checkpoint::fromJson(R"({"format_version":2})"), Error);
}

}  // namespace
}  // namespace waybill::replicate
