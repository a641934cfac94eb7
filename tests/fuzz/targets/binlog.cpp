// MariaDB's binary log. An input is a line with the types of a table's columns, then records: each an event's
// type and body, or a 0 and a whole event.

#include <optional>

#include "mariadb/binlog/query.h"
#include "mariadb/binlog/rows_decoder.h"
#include "mariadb/binlog/transaction.h"
#include "mariadb/statements/session.h"
#include "mariadb_columns.h"
#include "mssql/tds/wire.h"
#include "values.h"

namespace waybill::fuzz {
namespace {

using namespace mariadb::binlog;
using tds::wire::counted;
using tds::wire::hex;
using tds::wire::little;

/// Both small, so that short inputs are read again from the log, and decoded in several batches.
constexpr size_t kMaxHeldBytes = 200;
constexpr size_t kMaxBatchBytes = 300;
constexpr std::string_view kFile = "log.000007";

std::string eventOf(EventType type, std::string_view body) {
  return (little(1'800'000'000, 4) + static_cast<char>(type) + little(1, 4) +
          little(Event::kHeaderSize + body.size(), 4) + little(0, 6))
      .append(body);
}

class MemoryDump : public Dump {
 public:
  MemoryDump(std::string_view records, uint32_t from) {
    add(eventOf(EventType::Rotate, little(from, 8).append(kFile)));
    add(eventOf(EventType::FormatDescription, hex("0400 00 00000000")));
    for (uint64_t offset = kFirstEventOffset; !records.empty();) {
      std::string_view body = takeRecord(records);
      const unsigned char type = takeChoice(body);
      const std::string event = type == 0 ? std::string(body) : eventOf(static_cast<EventType>(type), body);
      if (offset >= from) add(event);
      offset += event.size();
    }
    add(eventOf(EventType::Heartbeat, ""));
  }

  std::string_view next() override {
    if (next_ == events_.size()) throw Error(ErrorKind::Transient, "the log ends");
    const std::vector<char>& event = events_[next_++];
    return {event.data(), event.size()};
  }

 private:
  void add(const std::string& event) { events_.emplace_back(event.begin(), event.end()); }

  std::vector<std::vector<char>> events_;
  size_t next_ = 0;
};

void decode(const Transaction& transaction, const OpenDump& open, const Definition& definition) {
  std::vector<size_t> columns;
  std::vector<ColumnType> types;
  for (const mariadb::CatalogColumn& column : definition.columns) {
    columns.push_back(columns.size());
    types.push_back(column.values.value());
  }
  std::optional<RowsDecoder> decoder;
  UInt128 version = 0;
  transaction.forEach(open, [&](const Event& event, bool /*undone*/) {
    if (event.type() == EventType::TableMap) {
      decoder.emplace(event, definition, columns, charsetNamed, kMaxBatchBytes,
                      [&](const Changes& changes) { useValues(types, changes.rows); });
    } else if (isQuery(event.type())) {
      const mariadb::Session session{Query(event)};
    } else if (decoder && event.type() >= EventType::WriteRows) {
      decoder->add(event, version);
      decoder->flush();
    }
  });
}

std::string record(EventType type, const std::string& body) {
  return counted(static_cast<char>(type) + body, 2);
}

std::string gtid(const std::string& flags = "0c") {
  return record(EventType::Gtid, little(9, 8) + little(0, 4) + hex(flags + "000000000000"));
}

std::string query(const std::string& sql, EventType type = EventType::Query) {
  const std::string status =
      hex("00 00000001  01 0000200000000000  03 0100 0100  04 2d002d002d00  05 03555443"
          "06 03737464  0b 0161 0162  80 010203  81 0100000000000000  83 01 2d00 2e00");
  return record(type, hex("05000000 00000000 01 0000") + counted(status, 2) + hex("6400") + sql);
}

/// `columns` is what a table map has after the table's name.
std::string changing(const std::string& columns, EventType type, const std::string& rows) {
  return record(EventType::TableMap, hex("120000000000 0100 016400 017400" + columns)) +
         record(type, hex("120000000000 0100" + rows));
}

}  // namespace

void parse(std::string_view input) {
  const Definition definition{.columns = columnsOf(takeUpTo('\n', input))};
  const OpenDump open = [&](const std::string&, uint32_t from) {
    return std::make_unique<MemoryDump>(input, from);
  };
  TransactionReader reader(open, std::string(kFile), kFirstEventOffset, {});
  using Step = TransactionReader::Step;
  for (Step step{}; (step = reader.next(kMaxHeldBytes)) != Step::Idle;) {
    if (step == Step::Transaction) decode(reader.transaction(), open, definition);
  }
}

std::vector<std::string> seeds() {
  // `ab` sixty times.
  const std::string deflated = "8978 4b4c4a1c100800";
  const std::string commit = record(EventType::Xid, little(1, 8));
  const std::array<std::string, 3> columns[] = {
      {"mediumint", "09 00", "feffff"},
      {"bigint unsigned", "08 00", "feffffffffffffff"},
      {"year", "0d 00", "ff"},
      {"bit(9)", "10 02 0101", "0101"},
      {"float", "04 01 04", "0000c03f"},
      {"double", "05 01 08", "000000000000f83f"},
      {"decimal(18,4)", "f6 02 1204", "7ffffe f204c72d fb2d"},
      {"decimal(38,10)", "f6 02 260a", "80 0000000c 149aa435 0dfb38d2 00000000 01"},
      {"decimal(40,2)", "f6 02 2802", "7f ffffffff ffffffff ffffffff ffffffff fa"},
      {"date", "0a 00", "5fd40f"},
      {"time(6)", "13 01 06", "801083 01e240"},
      {"datetime(6)", "12 01 06", "99bad57efa 01e23a"},
      {"timestamp(2)", "11 01 02", "7fffffff 63"},
      {"time", "0b 00", "25d8ff"},
      {"time(3)", "0b 00", "00b3ced4c0"},
      {"datetime", "0c 00", "36815b5c6d120000"},
      {"datetime(6)", "0c 00", "0102cc43e6c87dba"},
      {"timestamp(2)", "07 00", "7fffffff 63"},
      {"binary(4)", "fe 02 fe04", "01 61"},
      {"char(100) charset utf8mb4", "fe 02 ee90", "0200 c3a9"},
      {"varchar(9) charset latin1", "0f 02 0900", "03 61c3a9"},
      {"tinytext charset utf16", "fc 01 01", "06 0061d83dde00"},
      {"enum('a','b')", "fe 02 f701", "02"},
      {"set('a','b','c')", "fe 02 f801", "05"},
      {"uuid", "fe 02 fe10", "0e 123e4567e89b12d3a45642661417"},
      {"inet6", "fe 02 fe10", "0e 0001000000020003000400050006"},
      {"inet4", "fe 02 fe04", "01 0a"},
      {"point", "ff 01 04", "02000000 0102"},
      {"longblob", "8c 01 04", "09000000" + deflated},
  };
  std::vector<std::string> all;
  for (const auto& [type, mapped, stored] : columns) {
    all.push_back(type + "\n" + gtid() +
                  changing("01" + mapped + "01", EventType::WriteRows, "01 01 fe" + stored + "ff") + commit);
  }
  const std::string update =
      changing("02 0f01 02 0900 03  04 04 0163 0163", EventType::UpdateRows, "02 03 03  fc 0161 01  fd 02");
  for (const std::string& log : {
           gtid() + update + query("SAVEPOINT `a`") + update + update + query("ROLLBACK TO `a`") + commit,
           gtid() + update + commit + record(EventType::Rotate, little(4, 8) + "log.000008") +
               record(EventType::FormatDescription, hex("0400 00 00000000")) +
               record(EventType::GtidList, hex("01000000 00000000 01000000 0900000000000000")),
           gtid("0d") + query(hex(deflated), EventType::CompressedQuery),
           gtid("4c 01000000 0100 78") + update + query("XA END X'78'") + record(EventType::XaPrepare, "x") +
               gtid("8d 01000000 0100 78") + query("XA COMMIT X'78'"),
           record(EventType::GtidList, hex("01000000 00000000 01000000 0800000000000000")) + gtid() +
               record(EventType::IntVar, "\2" + little(5, 8)) + query("DELETE FROM t") + query("COMMIT") +
               counted('\0' + eventOf(EventType::Incident, "lost"), 2),
       })
    all.push_back("varbinary(9);tinyint\n" + log);
  all.push_back("smallint\n" + gtid() +
                changing("01 02 00 01", EventType::CompressedDeleteRows, "01 01" + deflated) + commit);
  return all;
}

}  // namespace waybill::fuzz
