#include "mariadb/binlog/rows_decoder.h"

#include <array>

#include "core/text_form.h"
#include "mariadb/binlog/events.h"

namespace waybill::mariadb::binlog {
namespace {

using namespace std::string_literals;
using testing::ElementsAre;

Definition definitionOf(const std::vector<std::string>& types) {
  Definition definition;
  for (const std::string& type : types) {
    definition.columns.push_back({.name = "c", .declaredType = type, .nullable = true});
    definition.columns.back().interpret(101119);
  }
  return definition;
}

/// Decodes the last column of a table, and keeps it as text.
struct Decoded {
  Decoded(const std::vector<std::string>& types, const std::string& map, size_t maxBytes = 1000)
      : definition(definitionOf(types)),
        decoder(
            {mapOf(map)}, definition, std::vector{types.size() - 1},
            [&](const std::string&) -> const Charset& { return utf8; }, maxBytes,
            [&](const Changes& changes) { keep(changes); }) {}

  void add(EventType type, const std::string& rows) {
    decoder.add({eventOf(type, fromHex("120000000000 0100" + rows))}, version);
    decoder.flush();
  }

  void keep(const Changes& changes) {
    const ColumnType& type = definition.columns.back().values.value();
    const Column& column = changes.rows.columns.at(0);
    for (size_t row = 0; row < changes.rows.rows; ++row) {
      std::array<char, kTextFormRoom> text{};
      values.push_back(column.isNull(row) ? "NULL"
                       : type.storage() == Storage::Bytes
                           ? std::string(column.at<std::string_view>(row))
                           : std::string(text.data(), writeTextForm(text.data(), type, column, row)));
      operations.push_back(changes.operations[row]);
      versions.push_back(static_cast<int>(changes.versions[row]));
    }
    sizes.push_back(changes.rows.rows);
  }

  Charset utf8{"utf8mb4"};
  Definition definition;
  RowsDecoder decoder;
  UInt128 version = 0;
  std::vector<std::string> values;
  std::vector<Operation> operations;
  std::vector<int> versions;
  std::vector<size_t> sizes;
};

struct Case {
  std::string type;
  std::string mapped;  ///< Its code, and its metadata after their size.
  std::string stored;
  std::string text;
};

std::string repeated(const std::string& text, int times) {
  return times == 0 ? "" : text + repeated(text, times - 1);
}

// As MariaDB 10.11 logs them.
const Case kCases[] = {
    {"mediumint", "09 00", "feffff", "-2"},
    {"int unsigned", "03 00", "ffffffff", "4294967295"},
    {"bigint unsigned", "08 00", "feffffffffffffff", "18446744073709551614"},
    {"year", "0d 00", "00", "0"},
    {"year", "0d 00", "ff", "2155"},
    {"bit(9)", "10 02 0101", "0101", "257"},
    {"float", "04 01 04", "0000c03f", "1.5"},
    {"decimal(14,4)", "f6 02 0e04", "7e f204c72d fb2d", "-1234567890.1234"},
    {"decimal(30,10)", "f6 02 1e0a", "8c 149aa435 0dfb38d2 00000000 01", "12345678901234567890.0000000001"},
    {"decimal(40,2)", "f6 02 2802", "7f" + repeated("ffffffff", 4) + "fa", "-0.05"},
    {"date", "0a 00", "5fd40f", "2026-02-31"},
    {"time(3)", "13 01 03", "7fef7c ee30", "-01:02:03.456"},
    {"time(1)", "13 01 01", "7fffff f6", "-00:00:00.1"},
    {"datetime(5)", "12 01 05", "99bad57efa 01e23a", "2026-09-10 23:59:58.12345"},
    {"timestamp(2)", "11 01 02", "7fffffff 63", "2038-01-19 03:14:07.99+00:00"},
    {"time", "0b 00", "25d8ff", "-01:02:03"},
    {"time(3)", "0b 00", "00b3ced4c0", "-01:02:03.456"},
    {"datetime", "0c 00", "36815b5c6d120000", "2026-09-10 23:59:58"},
    {"datetime(5)", "0c 00", "19e139fd7a72f9", "2026-09-10 23:59:58.12345"},
    {"timestamp", "07 00", "ffffff7f", "2038-01-19 03:14:07+00:00"},
    {"timestamp(2)", "07 00", "7fffffff 63", "2038-01-19 03:14:07.99+00:00"},
    {"binary(4)", "fe 02 fe04", "01 61", "a\0\0\0"s},
    {"char(100) charset utf8mb4", "fe 02 ee90", "0200 c3a9", "é"},
    {"enum('a','b')", "fe 02 f701", "02", "b"},
    {"enum('a','b')", "fe 02 f701", "00", ""},
    {"set('a','b','c')", "fe 02 f801", "05", "a,c"},
    {"uuid", "fe 02 fe10", "0e 123e4567e89b12d3a45642661417", "123e4567-e89b-12d3-a456-426614170000"},
    {"inet6", "fe 02 fe10", "0e 0001000000020003000400050006", "1::2:3:4:5:6:0"},
    {"inet4", "fe 02 fe04", "01 0a", "10.0.0.0"},
    {"varchar(200) charset utf8mb4", "8d 02 2103", "0900 8978 4b4c4a1c100800", repeated("ab", 60)},
    {"text", "8c 01 02", "0300 00 6162", "ab"},
};

TEST(RowsDecoder, DecodesEveryType) {
  for (const Case& one : kCases) {
    Decoded decoded({one.type}, "01" + one.mapped + "01");
    decoded.add(EventType::WriteRows, "01 01 fe" + one.stored + "ff");
    EXPECT_THAT(decoded.values, ElementsAre(one.text, "NULL")) << one.type;
  }
}

TEST(RowsDecoder, RefusesEveryValueThatIsCutShort) {
  for (const Case& one : kCases) {
    Decoded decoded({one.type}, "01" + one.mapped + "01");
    const std::string cut = one.stored.substr(0, one.stored.size() - 2);
    EXPECT_THAT([&] { decoded.add(EventType::WriteRows, "01 01 fe" + cut); }, failsWith("table map"))
        << one.type;
  }
}

TEST(RowsDecoder, KeepsTheImagesOfAnUpdateTogether) {
  Decoded decoded({"varbinary(9)", "tinyint"}, "02 0f01 02 0900 03", 1);
  decoded.add(EventType::UpdateRows, "02 03 03  fc 0161 01  fd 02  fd 03  fc 00 04");
  decoded.add(EventType::DeleteRows, "02 03  fd 05");
  EXPECT_THAT(decoded.values, ElementsAre("1", "2", "3", "4", "5"));
  EXPECT_THAT(decoded.sizes, ElementsAre(2, 2, 1));
  EXPECT_THAT(decoded.versions, ElementsAre(1, 2, 3, 4, 5));
  EXPECT_THAT(decoded.operations,
              ElementsAre(Operation::BeforeUpdate, Operation::AfterUpdate, Operation::BeforeUpdate,
                          Operation::AfterUpdate, Operation::Delete));
}

TEST(RowsDecoder, RefusesPartialImagesAndUnknownMembers) {
  Decoded decoded({"tinyint", "enum('a')"}, "02 01fe 02 f701 03");
  EXPECT_THAT([&] { decoded.add(EventType::UpdateRows, "02 03 02  fc 0101  fe 01"); },
              failsWith("binlog_row_image"));
  EXPECT_THAT([&] { decoded.add(EventType::WriteRows, "02 03  fc 01 02"); }, failsWith("ENUM"));
}

TEST(RowsDecoder, RefusesADecimalWithTooManyDigits) {
  for (const char* stored : {"fe ffff ffffffff ffff", "8186a0 00000000 0000", "800000 3b9aca00 0000"}) {
    Decoded decoded({"decimal(18,4)"}, "01 f6 02 1204 01");
    EXPECT_THAT([&] { decoded.add(EventType::WriteRows, "01 01 fe"s + stored); }, failsWith("DECIMAL"));
  }
}

TEST(Compressed, RefusesASizeThatItsBytesCannotGive) {
  EXPECT_THAT([] { Compressed(fromHex("8c ffffffff 4b4c4a1c100800")); }, failsWith("damaged"));
}

TEST(TableMap, MustAgreeWithTheDefinition) {
  const std::pair<std::string, std::string> cases[] = {
      {"int", "01 08 00 01"},
      {"int", "01 03 00 00"},  // NOT NULL.
      {"int", "02 0308 00 03"},
      {"int", "01 03 00 01  04 02 0178"},  // Named x.
      {"decimal(9,2)", "01 f6 02 0903 01"},
      {"time(2)", "01 13 01 01 01"},
      {"varchar(9) charset utf8mb4", "01 0f 02 0900 01"},
      {"mediumblob", "01 fc 01 02 01"},
  };
  for (const auto& one : cases) {
    EXPECT_THAT([&] { layoutOf({mapOf(one.second)}, definitionOf({one.first})); }, failsWith("d.t"))
        << one.second;
  }
}

TEST(Definition, OpensWhatWasStored) {
  const std::string stored =
      R"j({"columns":[{"invisible":true,"labels":[[240,159,152,128]],"name":"e","type":"enum('?')"}],)j"
      R"j("collation":"utf8mb4_bin","constrained":false,"defaults":{},"lacks_triggers":true,)j"
      R"j("other_indexes":[],"unique_keys":[{"columns":["e"],"hashed":false,"name":"u",)j"
      R"j("prefixes":[0],"special":false}]})j";
  const Definition definition = Definition::parse(stored, 101119);
  EXPECT_THAT(definition.columns.at(0).dataType.value().labels, ElementsAre("😀"));
  EXPECT_THAT(definition.key(), ElementsAre("e"));
  EXPECT_EQ(Definition::parse(definition.text(), 101119), definition);
}

}  // namespace
}  // namespace waybill::mariadb::binlog
