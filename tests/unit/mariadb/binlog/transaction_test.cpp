#include "mariadb/binlog/transaction.h"

#include "mariadb/binlog/events.h"

namespace waybill::mariadb::binlog {
namespace {

using Step = TransactionReader::Step;

std::string rotateTo(const std::string& file, uint64_t offset) {
  return eventOf(EventType::Rotate, bytesOf(offset) + file);
}

/// Says that events have no checksums.
const std::string kDescription = eventOf(EventType::FormatDescription, fromHex("0400 00 00000000"));
const std::string kXid = eventOf(EventType::Xid, bytesOf<uint64_t>(1));

std::string gtid(uint64_t sequence, const std::string& flags = "0c", uint32_t end = 0) {
  return eventOf(EventType::Gtid, bytesOf(sequence) + bytesOf<uint32_t>(0) + fromHex(flags + "000000000000"),
                 end);
}

std::string query(const std::string& sql) {
  return eventOf(EventType::Query, fromHex("05000000 00000000 01 0000 0000 6400") + sql);
}

std::string rows(const std::string& mark) {
  return eventOf(EventType::WriteRows, mark);
}

/// Like those of MariaDB 11.4, its events mostly do not say where they end.
class ListedDump : public Dump {
 public:
  ListedDump(const std::vector<std::string>& events, uint32_t from)
      : events_{rotateTo("log.000007", from), kDescription} {
    uint64_t offset = kFirstEventOffset;
    for (const std::string& event : events) {
      if (offset >= from) events_.push_back(event);
      offset += event.size();
    }
  }
  std::string_view next() override { return events_.at(next_++); }

 private:
  std::vector<std::string> events_;
  size_t next_ = 0;
};

struct Log {
  explicit Log(const std::vector<std::string>& events)
      : open([events](const std::string&, uint32_t offset) {
          return std::make_unique<ListedDump>(events, offset);
        }),
        reader(open, "log.000007", kFirstEventOffset, {}) {}

  /// The marks of the next transaction's rows that count.
  std::string committed(size_t maxHeldBytes = 1000) {
    EXPECT_EQ(reader.next(maxHeldBytes), Step::Transaction);
    std::string marks;
    reader.transaction().forEach(open, [&](const Event& event, bool undone) {
      if (!undone && event.type() == EventType::WriteRows) marks += event.body().rest();
    });
    return marks;
  }

  OpenDump open;
  TransactionReader reader;
};

TEST(Transaction, LeavesOutWhatWasRolledBackWhetherHeldOrNot) {
  for (const size_t maxHeldBytes : {0, 80, 1000}) {
    Log log({gtid(1),
             rows("a"),
             query("ROLLBACK"),
             gtid(2),
             mapOf(""),
             rows("b"),
             query("SAVEPOINT `x`"),
             rows("c"),
             query("SAVEPOINT y"),
             rows("d"),
             query("ROLLBACK TO `Y`"),
             rows("e"),
             query("ROLLBACK TO \"x\""),
             rows("f"),
             query("SAVEPOINT `x`"),
             rows("g"),
             query("ROLLBACK TO `x`"),
             rows("h"),
             kXid,
             gtid(3),
             rows("i"),
             query("COMMIT")});
    EXPECT_EQ(log.committed(maxHeldBytes), "");
    EXPECT_EQ(log.committed(maxHeldBytes), "bfh");
    EXPECT_EQ(log.reader.transaction().tables().size(), maxHeldBytes < 1000 ? 1 : 0);
    EXPECT_EQ(log.committed(maxHeldBytes), "i");
    EXPECT_EQ(log.reader.pointBefore().gtids.text(), "0-1-2");
    EXPECT_EQ(log.reader.point().gtids.text(), "0-1-3");
  }
}

TEST(Transaction, OneThatACrashCutShortDoesNotCount) {
  Log log({gtid(1), rows("a"), rotateTo("log.000008", 4), kDescription,
           eventOf(EventType::GtidList, fromHex("00000000")), gtid(1), rows("b"), kXid});
  EXPECT_EQ(log.reader.next(1000), Step::Moved);
  EXPECT_EQ(log.reader.point().file.name, "log.000008");
  EXPECT_EQ(log.committed(), "b");
}

TEST(Transaction, AFileMustStartWhereTheLastEnded) {
  const auto enter = [](const std::string& file, const std::string& list) {
    Log log({gtid(1), kXid, rotateTo(file, 4), kDescription, eventOf(EventType::GtidList, fromHex(list))});
    log.committed();
    return log.reader.next(1000);
  };
  EXPECT_EQ(enter("log.000008", "01000000  00000000 01000000 0100000000000000"), Step::Moved);
  EXPECT_THAT([&] { enter("log.000008", "01000000  00000000 01000000 0200000000000000"); }, failsWith("gap"));
  EXPECT_THAT([&] { enter("log.000100", "00000000"); }, failsWith("gap"));
  EXPECT_THAT([&] { enter("log.000007", "00000000"); }, failsWith("gap"));
}

TEST(Transaction, OnlyTheEndOfAnAlterInTwoPhasesCounts) {
  Log log({gtid(1, "21 02"), query("ALTER TABLE t"), gtid(2, "21 04"), query("ALTER TABLE t")});
  EXPECT_EQ(log.reader.next(1000), Step::Moved);
  EXPECT_EQ(log.reader.next(1000), Step::Transaction);
  EXPECT_TRUE(log.reader.transaction().hasStatements);
}

TEST(Transaction, OffsetsGoOnBeyondFourGibibytes) {
  Log log({gtid(1, "0c", 0xFFFFFF00), kXid, gtid(2, "0c", 0x1000), kXid});
  log.committed();
  log.committed();
  EXPECT_EQ(log.reader.point().place.offset, 0x1'0000'1000 + kXid.size());
}

TEST(Transaction, RefusesWhatItDoesNotUnderstand) {
  EXPECT_THAT([] { Log({gtid(1), eventOf(EventType{172}, "")}).committed(); }, failsWith("type 172"));
  EXPECT_THAT([] { Log({rows("a")}).committed(); }, failsWith("type 23"));
  EXPECT_THAT([] { Log({gtid(1), query("ROLLBACK TO x")}).committed(); }, failsWith("savepoint"));
  EXPECT_THAT([] { Log({gtid(1), kXid + "x"}).committed(); }, failsWith("size"));
}

TEST(Checksum, IsCrc32AtEverySize) {
  EXPECT_EQ(checksumOf("123456789"), 0xCBF43926);
  std::string bytes;
  for (uint32_t crc = UINT32_MAX; bytes.size() < 600;) {
    EXPECT_EQ(checksumOf(bytes), ~crc) << bytes.size();
    bytes += static_cast<char>(bytes.size() * 37);
    crc ^= static_cast<uint8_t>(bytes.back());
    for (int bit = 0; bit < 8; ++bit) crc = (crc & 1) != 0 ? crc >> 1 ^ 0xEDB88320 : crc >> 1;
  }
}

TEST(GtidState, KeepsTheLastOfEachDomain) {
  EXPECT_EQ(GtidState::parse("7-2-5,0-1-9,7-3-4").text(), "0-1-9,7-3-4");
  EXPECT_TRUE(GtidState::parse("0-1-9,7-2-1").exceeds(GtidState::parse("0-1-9")));
  EXPECT_FALSE(GtidState::parse("0-1-9").exceeds(GtidState::parse("0-1-10")));
  EXPECT_THROW(GtidState::parse("0-1"), Error);
}

}  // namespace
}  // namespace waybill::mariadb::binlog
