#include "mssql/tds/reply.h"

#include <gmock/gmock.h>

#include <random>

#include "mssql/tds/browser.h"
#include "mssql/tds/metadata.h"
#include "mssql/tds/prelogin.h"
#include "mssql/tds/wire_error.h"
#include "wire.h"

namespace waybill::tds {
namespace {

using namespace wire;
using testing::HasSubstr;
using testing::ThrowsMessage;

using Value = std::optional<std::string>;
using Rows = std::vector<std::vector<Value>>;

class MemorySource : public ByteSource {
 public:
  MemorySource(std::string_view bytes, size_t readSize) : rest_(bytes), readSize_(readSize) {}

  size_t receive(std::span<char> room, Pace) override {
    const size_t size = rest_.copy(room.data(), std::min(room.size(), readSize_));
    rest_.remove_prefix(size);
    return size;
  }

 private:
  std::string_view rest_;
  size_t readSize_;
};

struct Parsed {
  Reply reply;
  SessionState session;
  Rows rows;
  size_t largestBlock = 0;
};

Parsed parsePackets(std::string_view bytes, size_t readSize = SIZE_MAX) {
  MemorySource source(bytes, readSize);
  MessageReader reader(source);
  reader.startMessage();
  Parsed parsed;
  parsed.reply = readReply(reader, parsed.session, [&](const RowBlock& block) {
    parsed.largestBlock = std::max(parsed.largestBlock, block.rows);
    for (size_t row = 0; row < block.rows; ++row) {
      std::vector<Value>& values = parsed.rows.emplace_back(block.columns.size());
      for (size_t i = 0; i < values.size(); ++i) {
        const Cell cell = block.column(i)[row];
        // Copying the padding too lets a sanitizer see whether it is there.
        if (!cell.isNull()) values[i].emplace(cell.data, cell.size + RowBlock::kPadding).resize(cell.size);
      }
    }
  });
  return parsed;
}

Parsed parse(std::string_view tokens) {
  return parsePackets(packets(tokens));
}

struct Sample {
  std::string typeInfo;
  uint32_t maxLength;
  std::string value;
  std::string framed;
  std::optional<std::string> null;
};

std::vector<Sample> samples() {
  std::vector<Sample> all;
  const std::vector<std::pair<const char*, uint32_t>> fixed{{"30", 1}, {"32", 1}, {"34", 2}, {"38", 4},
                                                            {"3A", 4}, {"3B", 4}, {"3C", 8}, {"3D", 8},
                                                            {"3E", 8}, {"7A", 4}, {"7F", 8}};
  const std::vector<std::pair<const char*, uint32_t>> nullable{
      {"2410", 16},     {"2601", 1},     {"2602", 2}, {"2604", 4}, {"2608", 8}, {"6801", 1},
      {"6A112600", 17}, {"6C050902", 5}, {"6D04", 4}, {"6D08", 8}, {"6E04", 4}, {"6E08", 8},
      {"6F04", 4},      {"6F08", 8},     {"28", 3},   {"2902", 3}, {"2903", 4}, {"2904", 4},
      {"2905", 5},      {"2A00", 6},     {"2A07", 8}, {"2B07", 10}};
  all.reserve(64);
  for (const auto& [type, size] : fixed) all.push_back({hex(type), size, pattern(size), pattern(size)});
  for (const auto& [type, size] : nullable) {
    all.push_back({hex(type), size, pattern(size), counted(pattern(size), 1), hex("00")});
  }
  all.push_back({hex("6A112600"), 17, hex("01 07"), hex("02 01 07"), hex("00")});

  const std::string collation = hex("0904D00034");
  const std::string value = pattern(10);
  for (const std::string& type :
       {hex("A50A00"), hex("AD0A00"), hex("A70A00") + collation, hex("AF0A00") + collation,
        hex("E70A00") + collation, hex("EF0A00") + collation}) {
    all.push_back({type, 10, value, counted(value, 2), hex("FFFF")});
  }
  all.push_back({hex("A50A00"), 10, "", hex("0000"), hex("FFFF")});

  const std::string null = little(UINT64_MAX, 8);
  all.push_back({hex("A5FFFF"), 0xFFFF, value, chunked(value, 3), null});
  all.push_back({hex("A7FFFF") + collation, 0xFFFF, "", chunked("", 1), null});
  all.push_back(
      {hex("E7FFFF") + collation, 0xFFFF, value, little(10, 8) + counted(value, 4) + little(0, 4), null});
  all.push_back({hex("F100"), 0xFFFF, value, chunked(value, 1), null});
  all.push_back(
      {hex("F101") + text("db") + text("dbo") + text("xsd", 2), 0xFFFF, value, chunked(value, 9), null});
  all.push_back({hex("F07C03") + text("db") + text("sys") + text("hierarchyid") + text("Types", 2), 892,
                 value, chunked(value, 10), null});

  const std::string table = hex("02") + text("dbo", 2) + text("t", 2);
  const std::string pointer = counted(pattern(16), 1) + pattern(8);
  all.push_back({hex("22FFFFFF7F") + table, INT32_MAX, value, pointer + counted(value, 4), hex("00")});
  all.push_back({hex("23FFFFFF7F") + collation + table, INT32_MAX, "", pointer + little(0, 4), hex("00")});
  all.push_back(
      {hex("63FFFFFF7F") + collation + table, INT32_MAX, value, pointer + counted(value, 4), hex("00")});
  all.push_back({hex("62491F0000"), 8009, hex("3800 07000000"), hex("06000000 3800 07000000"), little(0, 4)});
  return all;
}

/// Every type as a value and as NULL, in a ROW and in an NBCROW, among the other tokens of a procedure call.
struct EveryType {
  std::string tokens;
  Rows rows{4};

  EveryType() {
    const std::vector<Sample> all = samples();
    std::string columns = hex("81") + little(all.size(), 2);
    std::string values;
    std::string nulls;
    std::string bitmap((all.size() + 7) / 8, '\0');
    const std::string emptyBitmap = bitmap;
    std::string unmasked;
    for (size_t i = 0; i < all.size(); ++i) {
      const Sample& sample = all[i];
      columns += column(sample.typeInfo);
      values += sample.framed;
      nulls += sample.null.value_or(sample.framed);
      if (sample.null) bitmap[i / 8] |= static_cast<char>(1 << i % 8);
      if (!sample.null) unmasked += sample.framed;
      for (const int row : {0, 2}) rows[row].emplace_back(sample.value);
      for (const int row : {1, 3}) rows[row].push_back(sample.null ? Value() : sample.value);
    }
    tokens = columns + hex("A9 0200 0100 A4 0000 A5 0000") + hex("D1") + values + hex("D1") + nulls +
             error(5701, 0, "note", "AB") + hex("D2") + emptyBitmap + values + hex("D2") + bitmap + unmasked +
             done(0x11, 4, "FF") + hex("79 FDFFFFFF") + hex("AC 0100") + text("@out") +
             hex("01 00000000 0000 A5FFFF") + chunked("abc", 2) + done(0, 0, "FE");
  }
};

TEST(Reply, ReadsEveryTypeAndToken) {
  const EveryType every;
  const Parsed parsed = parse(every.tokens);
  EXPECT_EQ(parsed.rows, every.rows);
  EXPECT_EQ(parsed.reply.completion.rowCount, 4U);
  EXPECT_EQ(parsed.reply.completion.returnStatus, -3);
  EXPECT_TRUE(parsed.reply.errors.empty());
  const std::vector<ColumnInfo> columns = parsed.reply.firstColumns.value_or(std::vector<ColumnInfo>());
  const std::vector<Sample> all = samples();
  ASSERT_EQ(columns.size(), all.size());
  for (size_t i = 0; i < all.size(); ++i) EXPECT_EQ(columns[i].type.maxLength, all[i].maxLength) << i;
}

TEST(Reply, ReadsNullBitmapsOfSeveralWords) {
  for (const size_t count : {63, 64, 65, 128, 131}) {
    std::string columns = hex("81") + little(count, 2);
    std::string bitmap((count + 7) / 8, '\0');
    std::string values;
    Rows rows(1);
    for (size_t i = 0; i < count; ++i) {
      columns += column(hex("2602"));
      rows[0].push_back(i % 3 == 0 ? Value() : little(i, 2));
      if (i % 3 == 0) bitmap[i / 8] |= static_cast<char>(1 << i % 8);
      if (i % 3 != 0) values += counted(little(i, 2), 1);
    }
    EXPECT_EQ(parse(columns + hex("D2") + bitmap + values + done()).rows, rows) << count;
  }
}

TEST(Reply, DoesNotDependOnWherePacketsOrReadsEnd) {
  const EveryType every;
  const std::string_view tokens = every.tokens;
  for (size_t cut = 0; cut <= tokens.size(); ++cut) {
    const std::string bytes = packet(tokens.substr(0, cut), false) + packet(tokens.substr(cut), true);
    ASSERT_EQ(parsePackets(bytes, cut + 8).rows, every.rows) << cut;
  }
  for (size_t size = 1; size < 20; ++size) {
    ASSERT_EQ(parsePackets(packets(tokens, size), 1).rows, every.rows) << size;
    ASSERT_EQ(parsePackets(packets(tokens, 7), size).rows, every.rows) << size;
  }
}

TEST(Reply, NoTruncationPassesForComplete) {
  const std::string tokens = EveryType().tokens;
  const std::string whole = packets(tokens, 504);
  for (size_t size = 0; size < tokens.size(); ++size) {
    ASSERT_THAT([&] { parse(tokens.substr(0, size)); }, ThrowsMessage<WireError>(HasSubstr("malformed")))
        << size;
  }
  for (size_t size = 0; size < whole.size(); ++size) {
    ASSERT_THAT([&] { parsePackets(whole.substr(0, size)); }, ThrowsMessage<WireError>(HasSubstr("closed")))
        << size;
  }
}

std::string mutated(std::string bytes, std::mt19937& random) {
  for (auto changes = 1 + random() % 3; changes > 0 && !bytes.empty(); --changes) {
    const size_t at = random() % bytes.size();
    switch (random() % 4) {
      case 0: bytes[at] = static_cast<char>(random()); break;
      case 1: bytes.replace(at, 4, little(random() % 2 == 0 ? 0 : UINT32_MAX - random() % 3, 4)); break;
      case 2: bytes.erase(at, random() % 9); break;
      default: bytes.insert(at, bytes.substr(random() % bytes.size(), random() % 30));
    }
  }
  return bytes;
}

/// Expects that mutations of `valid` are either read or refused with WireError, and that both happen.
void survivesMutations(const std::string& valid, const std::function<void(const std::string&)>& read) {
  constexpr int kRounds = 4000;
  std::mt19937 random(20240229);
  int refused = 0;
  for (int round = 0; round < kRounds; ++round) {
    try {
      read(mutated(valid, random));
    } catch (const WireError&) {
      ++refused;
    }
  }
  EXPECT_GT(refused, 0);
  EXPECT_LT(refused, kRounds);
}

TEST(Reply, SurvivesMutations) {
  survivesMutations(EveryType().tokens, parse);
  survivesMutations(packets(EveryType().tokens, 100),
                    [](const std::string& bytes) { parsePackets(bytes, 61); });
  survivesMutations(loginAccepted() + redirect("b", 1) + error(1, 16, "no") + done(2), parse);
  survivesMutations(hex("00 000B 0006 01 0011 0001 FF 100010270000 01"),
                    [](const std::string& bytes) { readPreloginAnswer(bytes, Tls::Verify); });
  survivesMutations(hex("05 2000") + "InstanceName;A;tcp;50000;;", parseBrowserAnswer);
}

TEST(Reply, SaysWhatIsMalformed) {
  const std::vector<std::pair<std::string, const char*>> cases{
      {hex("42"), "unknown token 0x42"},
      {hex("D1 00"), "before its columns"},
      {hex("81 0000 D1") + done(), "a row has no columns"},
      {hex("81 0000 D2") + done(), "a row has no columns"},
      {metadata(hex("99")), "unknown data type 0x99"},
      {metadata(hex("2603")), "cannot have size 3"},
      {metadata(hex("6A112700")), "precision 39"},
      {metadata(hex("6A110203")), "scale 3"},
      {metadata(hex("2A08")), "scale 8"},
      {metadata(hex("2608")) + hex("D1 04 01020304"), "4 bytes does not fit"},
      {metadata(hex("2A07")) + hex("D1 07") + pattern(7), "7 bytes does not fit"},
      {metadata(hex("6A112600")) + hex("D1 12") + pattern(18), "18 bytes does not fit"},
      {metadata(hex("A50200")) + hex("D1 0300 010203"), "3 bytes does not fit"},
      {metadata(hex("38")) + hex("D2 01"), "a NULL"},
      {metadata(hex("A5FFFF")) + hex("D1") + little(3, 8) + counted("ab", 4) + little(0, 4), "add up"},
      {metadata(hex("A5FFFF")) + hex("D1") + little(1ULL << 62, 8) + hex("F0FFFFFF"), "within a row"},
      {hex("AE 0A FF000000"), "within a token"},
      {hex("AA 0200 0000"), "longer than what holds it"},
      {change(4, text("8") + text("4096")), "packet size"},
      {change(8, hex("00 00")), "descriptor"},
      {redirect("", 1), "redirect"},
  };
  for (const auto& bad : cases) {
    EXPECT_THAT([&] { parse(bad.first + done()); }, ThrowsMessage<WireError>(HasSubstr(bad.second)));
  }
  EXPECT_THAT([] { parsePackets(hex("04 01 0007 0000 01 00")); },
              ThrowsMessage<WireError>(HasSubstr("header")));
}

TEST(Reply, DoesNotWaitForAHugeFeature) {
  EXPECT_THAT([] { parsePackets(packet(hex("AE 0A 00000100"), false)); },
              ThrowsMessage<WireError>(HasSubstr("64 KiB")));
}

TEST(Reply, DeliversManyRowsInBoundedBlocks) {
  std::string tokens = hex("81 0200") + column(hex("38")) + column(hex("A5FFFF"));
  Rows expected;
  for (int i = 0; i < 30000; ++i) {
    const std::string value = std::string(i % 23, 'x') + std::to_string(i);
    tokens += hex("D1") + little(i, 4) + chunked(value, 16);
    expected.push_back({little(i, 4), value});
  }
  const Parsed parsed = parse(tokens + done());
  EXPECT_TRUE(parsed.rows == expected);
  EXPECT_EQ(parsed.largestBlock, 1024U);
}

TEST(Reply, JoinsAHugeValueFromManySmallReads) {
  // Reading the row again after each of these reads would take some 10^11 steps.
  const std::string value = pattern(8 << 20);
  const std::string tokens =
      metadata(hex("A5FFFF")) + hex("D1") + chunked(value, 16) + hex("D1") + chunked("z", 1);
  EXPECT_TRUE(parsePackets(packets(tokens + done()), 24).rows == (Rows{{value}, {"z"}}));
}

TEST(Reply, ReadsSeveralResultSets) {
  const Parsed parsed =
      parse(metadata(hex("30")) + hex("D1 07") + done(0x11, 1) + hex("81 0200") + column(hex("1F")) +
            column(hex("34")) + hex("D1 0800 81 FFFF D2 01 0900") + done(0x11, 2) + done(0, 99));
  EXPECT_EQ(parsed.rows, (Rows{{hex("07")}, {Value(), hex("0800")}, {Value(), hex("0900")}}));
  EXPECT_EQ(parsed.reply.completion.rowCount, 2U);
  EXPECT_EQ(parsed.reply.firstColumns.value_or(std::vector<ColumnInfo>()).size(), 1U);
}

TEST(Reply, KeepsTheFirstErrorNumberAndUsefulTexts) {
  const Reply reply = parse(error(2714, 16, "exists\n") + error(3621, 16, "terminated") + done(3) +
                            error(2714, 16, "exists\n") + error(1750, 16, "see above") + done(2))
                          .reply;
  EXPECT_FALSE(reply.errors.fatal());
  EXPECT_EQ(reply.errors.toError("db").number(), 2714);
  EXPECT_STREQ(reply.errors.toError("db").what(), "db: exists  (error 2714); see above (error 1750)");
}

TEST(Reply, AFailedDoneIsAnErrorEvenWithoutAnErrorToken) {
  for (const uint16_t status : {0x02, 0x20, 0x100}) {
    EXPECT_FALSE(parse(done(status | 1) + done()).reply.errors.empty()) << status;
  }
}

TEST(Reply, AnErrorBeforeALostConnectionIsReported) {
  const Reply reply = parsePackets(packet(error(4815, 17, "bad length"), false)).reply;
  EXPECT_TRUE(reply.errors.fatal());
  EXPECT_EQ(reply.errors.toError("db").number(), 4815);
}

TEST(ServerError, KindFollowsTheNumber) {
  EXPECT_EQ(ServerError(1222, "").kind(), ErrorKind::LockTimeout);
  EXPECT_EQ(ServerError(1205, "").kind(), ErrorKind::Transient);
  EXPECT_EQ(ServerError(596, "").kind(), ErrorKind::Transient);
  EXPECT_EQ(ServerError(33557097, "canceling statement due to lock timeout").kind(), ErrorKind::LockTimeout);
  EXPECT_EQ(ServerError(49920, "").kind(), ErrorKind::Transient);
  EXPECT_EQ(ServerError(18456, "").kind(), ErrorKind::Failed);
}

TEST(Metadata, BulkMetadataMirrorsWhatTheServerDescribed) {
  for (const Sample& sample : samples()) {
    const std::string described = hex("81 0100 07000000 0908") + sample.typeInfo + text("name");
    const std::vector<ColumnInfo> columns =
        parse(described + done()).reply.firstColumns.value_or(std::vector<ColumnInfo>());
    const TypeInfo type = columns.at(0).type;
    if (type.id == TypeId::Udt) {
      EXPECT_THROW(bulkMetadata(columns), Error);
    } else if (type.id == TypeId::Xml) {
      EXPECT_THAT(bulkMetadata(columns), testing::EndsWith(hex("F100") + text("name")));
    } else if (type.framing() == Framing::TextPointer) {
      EXPECT_THAT(bulkMetadata(columns), testing::EndsWith(text("", 2) + text("name")));
    } else {
      EXPECT_EQ(bulkMetadata(columns), described);
    }
  }
}

TEST(Browser, FindsThePortAmongTheOtherFields) {
  const std::string header = hex("05 5000");
  EXPECT_EQ(parseBrowserAnswer(header + "ServerName;H;InstanceName;tcp;np;\\\\H\\pipe;tcp;50123;;"), 50123);
  for (const char* fields : {"InstanceName;A;np;pipe;;", "tcp;70000;;", "tcp;0;;", "tcp;12x;;", "tcp"}) {
    EXPECT_THROW(parseBrowserAnswer(header + fields), WireError) << fields;
  }
}

}  // namespace
}  // namespace waybill::tds
