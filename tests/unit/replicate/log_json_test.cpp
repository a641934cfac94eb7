#include "replicate/log_json.h"

#include <gtest/gtest.h>

#include "core/owned_column.h"
#include "replicate/log_rows.h"

// The expected texts and hashes are those of Python's json and hashlib.

namespace waybill::replicate {
namespace {

std::string spell(const ColumnType& type, const std::string& value, JsonStyle style = {}) {
  const OwnedColumn column(type, {value});
  const std::vector<std::string> names{"v"};
  std::string json;
  RowJson(names, {&type, 1}, {0}, style).append(json, {1, {column.view()}}, 0);
  return json.substr(5, json.size() - 6);
}

void expectSpellings(const ColumnType& type, const std::vector<std::pair<std::string, std::string>>& cases,
                     JsonStyle style = {}) {
  for (const auto& [value, json] : cases) EXPECT_EQ(spell(type, value, style), json) << value;
}

TEST(LogJson, Numbers) {
  expectSpellings(ColumnType::boolean(), {{"1", "true"}, {"0", "false"}, {"NULL", "null"}});
  expectSpellings(ColumnType::integer(0, UINT64_MAX), {{"18446744073709551615", "18446744073709551615"}});
  expectSpellings(ColumnType::decimal(9, 0), {{"0", R"("0")"}, {"-120", R"("-120")"}});
  expectSpellings(ColumnType::decimal(9, 6), {{"0", R"("0.000000")"}, {"-1.5", R"("-1.500000")"}});
  expectSpellings(ColumnType::decimal(38, 8),
                  {{"0", R"("0E-8")"}, {"-0.00000012", R"("-1.2E-7")"}, {"0.000001", R"("0.00000100")"}});
  expectSpellings(ColumnType::of(Kind::Float64), {{"-0", "-0.0"},
                                                  {"1e15", "1000000000000000.0"},
                                                  {"1e16", "1e+16"},
                                                  {"0.0001", "0.0001"},
                                                  {"0.000015", "1.5e-05"}});
  expectSpellings(ColumnType::of(Kind::Float32), {{"0.1", "0.10000000149011612"}});
  EXPECT_THROW(spell(ColumnType::of(Kind::Float64), "nan"), BadValue);
}

TEST(LogJson, Times) {
  ColumnType type = ColumnType::timestamp(7, INT64_MIN, INT64_MAX);
  expectSpellings(type, {{"0001-01-01", R"("0001-01-01 00:00:00")"},
                         {"2026-09-10 08:30:00.25", R"("2026-09-10 08:30:00.250000")"},
                         {"2026-09-10 08:30:00.0000001", R"("2026-09-10 08:30:00.0000001")"}});
  expectSpellings(type, {{"2026-09-10 08:30:00.0000001", R"("2026-09-10 08:30:00")"}}, {.lossy = true});
  type.zoned = true;
  expectSpellings(type, {{"2026-09-10", R"("2026-09-10 00:00:00+00:00")"}});
  expectSpellings(ColumnType::timeOfDay(3, 0, INT64_MAX),
                  {{"60", R"("00:01:00")"}, {"-0.003", R"("-00:00:00.003000")"}});
}

TEST(LogJson, Strings) {
  expectSpellings(ColumnType::of(Kind::Text),
                  {{"", R"("")"}, {"é/\"\\\n\x1f\x7f", "\"é/\\\"\\\\\\n\\u001f\x7f\""}});
  EXPECT_THROW(spell(ColumnType::of(Kind::Text), fromHex("eda080")), BadValue);
  expectSpellings(ColumnType::of(Kind::Binary), {{fromHex("00ff"), R"("00ff")"}});
  expectSpellings(ColumnType::of(Kind::Binary),
                  {{fromHex("00 41 0a 5c ff"), R"("b'\\x00A\\n\\\\\\xff'")"},
                   {"'", R"("b\"'\"")"},
                   {"'\"", R"("b'\\'\"'")"}},
                  {.lossy = true});
  const std::string uuid = "0123abcd-0000-4000-8000-00000000000f";
  EXPECT_EQ(spell(ColumnType::of(Kind::Uuid), uuid), '"' + uuid + '"');
  EXPECT_EQ(spell(ColumnType::of(Kind::Uuid), uuid, {.upperCaseUuids = true}),
            R"("0123ABCD-0000-4000-8000-00000000000F")");
}

TEST(LogRows, AnEventWithoutASequenceHasDponesHashes) {
  const LoggedColumns columns{{"id", "Näme"}, {ColumnType::integer(0, 9), ColumnType::of(Kind::Text)}, {0}};
  const OwnedColumn id(columns.types[0], {"7"});
  const OwnedColumn name(columns.types[1], {"é"});
  const Batch rows{1, {id.view(), name.view()}};
  LogRows log({"p", Backend::Cdc, {"dbo", "Order-Lines"}, {"dwh", "a log"}}, columns);
  log.add({EventKind::Delete, {"0x0000002a000000100003", ""}, &rows});
  const Batch& events = log.take();
  const auto cell = [&](LogColumn column) { return events.columns[column].at<std::string_view>(0); };
  EXPECT_EQ(cell(kStreamId), "mssql_to_clickhouse__cdc__dbo_order_lines__dwh_a_log");
  EXPECT_EQ(cell(kPayloadJson), R"({"Näme":"é","id":7})");
  EXPECT_EQ(cell(kKeyHash), "a3c90e3b7448d23d9eacebd0ebf15cae100e21f9b2c688f3f9d238edcd26d67f");
  EXPECT_EQ(cell(kEventHash), "145102b009f731f1751604198b6a77234ba7c7e8d71eb172b52f47ccb3bd4111");
  EXPECT_EQ(events.columns[kDeleted].at<int64_t>(0), 1);

  BatchHash batch;
  EXPECT_EQ(batch.finish(), "4f53cda18c2baa0c0354bb5f9a3ecbe5ed12ab4d8e11ba873c2f11161202b945");
  batch.add(cell(kEventHash));
  batch.add(cell(kKeyHash));
  EXPECT_EQ(batch.finish(), "229d38a1acbaf56f5b9a2221e7eda9e45785a115e9d65749d5877cca88ec5db3");
}

}  // namespace
}  // namespace waybill::replicate
