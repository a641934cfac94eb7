#include "clickhouse/data_type.h"

#include <gtest/gtest.h>

#include "core/error.h"

namespace waybill::clickhouse {
namespace {

TEST(DataType, KnowsKindWidthAndScale) {
  const struct {
    const char* name;
    Kind kind;
    size_t width;  ///< 0 for what arrives as a String.
    int scale;
    uint32_t maxBytes;
  } cases[] = {
      {"Bool", Kind::Bool, 1},
      {"Int8", Kind::Integer, 1},
      {"UInt64", Kind::Integer, 8},
      {"Int128", Kind::Integer, 16},
      {"UInt128", Kind::LongDecimal},
      {"Int256", Kind::LongDecimal},
      {"Float32", Kind::Float32, 4},
      {"Decimal(9, 2)", Kind::Decimal, 4, 2},
      {"Decimal(10,0)", Kind::Decimal, 8},
      {"Decimal(18, 18)", Kind::Decimal, 8, 18},
      {"Decimal(19, 1)", Kind::Decimal, 16, 1},
      {"Decimal(39, 5)", Kind::LongDecimal, 0, 5},
      {"Date", Kind::Date, 2},
      {"Date32", Kind::Date, 4},
      {"DateTime('Etc/GMT+5')", Kind::Timestamp, 4},
      {"DateTime64(9, 'UTC')", Kind::Timestamp, 8, 9},
      {"UUID", Kind::Uuid, 16},
      {"FixedString(3)", Kind::Text, 3, 0, 3},
      {R"(Enum8('a' = 1, 'it\'s, (x' = 2))", Kind::Text, 0, 0, 8},
      {"IPv6", Kind::Text, 0, 0, 45},
      {"SimpleAggregateFunction(sumMap(1, 2), Decimal(38, 4))", Kind::Decimal, 16, 4},
  };
  for (const auto& [name, kind, width, scale, maxBytes] : cases) {
    const DataType parsed = parseDataType(name).value();
    EXPECT_EQ(std::tuple(parsed.type.kind, parsed.width, parsed.type.scale, parsed.type.maxBytes),
              std::tuple(kind, width, scale, maxBytes))
        << name;
  }
}

TEST(DataType, SeesThroughWrappers) {
  const std::tuple<const char*, bool, bool, bool> cases[] = {
      {"Nullable(Int8)", true, false, false},
      {"LowCardinality(Nullable(String))", true, true, false},
      {"SimpleAggregateFunction(any, LowCardinality(String))", false, true, false},
      {"Nullable(SimpleAggregateFunction(sum, UInt64))", true, false, false},
      {"Array(LowCardinality(Nullable(String)))", false, false, true},
      {"Nullable(JSON(max_dynamic_paths=1))", true, false, true},
      {"Variant(Int8, String)", true, false, true},
  };
  for (const auto& [name, nullable, lowCardinality, nested] : cases) {
    const DataType parsed = parseDataType(name).value();
    EXPECT_EQ(std::tuple(parsed.type.nullable, parsed.lowCardinality, parsed.nested),
              std::tuple(nullable, lowCardinality, nested))
        << name;
  }
}

TEST(DataType, GivesNothingForTheRest) {
  for (const char* name : {"",
                           "(",
                           "Nullable",
                           "Nullable(",
                           "Nullable(Nothing)",
                           "Int",
                           "Int7",
                           "IntervalDay",
                           "BFloat16",
                           "Time64(12)",
                           "AggregateFunction(sum, Int8)",
                           "SimpleAggregateFunction(sum)",
                           "FixedString(0)",
                           "FixedString(99999999999)",
                           "Decimal(5)",
                           "Decimal(5, 6)",
                           "DateTime64(10)",
                           "DateTime64",
                           "Decimal(77, 0)",
                           "Decimal(2000000000, 2000000000)",
                           "FixedString(16777216)"}) {
    EXPECT_FALSE(parseDataType(name)) << name;
  }
}

TEST(DataType, HasLimits) {
  const auto nested = [](int depth) {
    std::string name;
    for (int i = 0; i < depth; ++i) name += "Array(";
    return name + "Int8" + std::string(depth, ')');
  };
  const auto labelled = [](size_t size, char letter) {
    return "Enum8('" + std::string(size, letter) + "' = 1)";
  };
  for (const std::string& name : {nested(64), labelled(4'000'000, '('), labelled(2, '$')})
    EXPECT_TRUE(parseDataType(name));
  for (const std::string& name : {nested(65), labelled(4 << 20, 'a'), std::string("Tuple($a$ Int8)")})
    EXPECT_THROW(parseDataType(name), Error);
}

}  // namespace
}  // namespace waybill::clickhouse
