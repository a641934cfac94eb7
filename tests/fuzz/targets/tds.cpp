// SQL Server's replies. An input is a byte that says what follows, then that.

#include <memory>

#include "mssql/row_decoder.h"
#include "mssql/tds/browser.h"
#include "mssql/tds/collation.h"
#include "mssql/tds/prelogin.h"
#include "mssql/tds/reply.h"
#include "mssql/tds/wire.h"
#include "target.h"
#include "values.h"

namespace waybill::fuzz {
namespace {

using namespace tds::wire;

/// Any other byte is followed by tokens, and is the size of the pieces in which they arrive.
constexpr char kPackets = 0;
constexpr char kPrelogin = 1;
constexpr char kBrowser = 2;

class MemorySource : public tds::ByteSource {
 public:
  MemorySource(std::string_view bytes, size_t piece) : rest_(bytes), piece_(piece) {}

  size_t receive(std::span<char> room, tds::Pace /*pace*/) override {
    const size_t size = rest_.copy(room.data(), std::min(room.size(), piece_));
    rest_.remove_prefix(size);
    return size;
  }

 private:
  std::string_view rest_;
  size_t piece_;
};

Digest decode(const tds::RowBlock& block) {
  std::vector<ColumnType> types;
  for (const tds::ColumnInfo& column : block.columns) {
    ColumnType& type = types.emplace_back(mssql::valuesOfWireType(column.type));
    type.nullable = true;
    if (column.type.id == tds::TypeId::VarChar) type.codePage = tds::codePageOf(column.type.collation);
  }
  return useValues(types, mssql::RowDecoder(types).decode(block));
}

Digest readPackets(std::string_view bytes, size_t piece) {
  MemorySource source(bytes, piece);
  tds::MessageReader reader(source);
  reader.startMessage();
  tds::SessionState session;
  Digest digest;
  const tds::Reply reply =
      tds::readReply(reader, session, [&](const tds::RowBlock& block) { digest += decode(block); });
  if (!reply.errors.empty()) reply.errors.toError("the request failed");
  return digest;
}

}  // namespace

void parse(std::string_view input) {
  switch (const unsigned char choice = takeChoice(input)) {
    case kPackets: readPackets(input, SIZE_MAX); break;
    case kPrelogin: tds::readPreloginAnswer(input, Tls::IfRequired); break;
    case kBrowser: tds::parseBrowserAnswer(input); break;
    default:
      readWholeAndInPieces(choice,
                           [bytes = packets(input, 101)](size_t piece) { return readPackets(bytes, piece); });
  }
}

std::vector<std::string> seeds() {
  const std::string latin = " 0904D00034";
  const auto variant = [](const std::string& value) { return counted(hex(value), 4); };
  const std::pair<std::string, std::string> values[] = {
      {"30", hex("07")},
      {"38", hex("01020304")},
      {"3C", hex("01000000 10270000")},
      {"3D", hex("00B00000 00100000")},
      {"3A", hex("00B0 1000")},
      {"26 08", hex("08 0102030405060708")},
      {"68 01", hex("01 01")},
      {"6D 04", hex("04 0000C03F")},
      {"6D 08", hex("08 000000000000F83F")},
      {"6E 04", hex("04 10270000")},
      {"6A 09 1204", hex("09 00 1027000000000000")},
      {"6C 11 260A", hex("11 01 01020304050607080910111213141500")},
      {"24 10", hex("10 0102030405060708090A0B0C0D0E0F10")},
      {"28", hex("03 3AF90A")},
      {"29 07", hex("05 0102030405")},
      {"2A 03", hex("07 01020304 3AF90A")},
      {"2B 07", hex("0A 0102030405 3AF90A 7800")},
      {"A5 1000", hex("0200 00FF")},
      {"A7 1000" + latin, hex("0300 61E962")},
      {"A7 1000 1104D00000", hex("0300 6182A0")},
      {"E7 6000" + latin, counted(wide("a text that fills more than one vector") + hex("3DD8 00DE E900"), 2)},
      {"E7 FFFF" + latin, chunked(wide("in chunks"), 5)},
      {"23 FFFFFF7F" + latin + "01 0100 7400", hex("01 00 0000000000000000 02000000 6162")},
      {"62 491F0000", variant("38 00 01020304")},
      {"62 491F0000", variant("6A 02 0502 01 E2040000")},
      {"62 491F0000", variant("2B 01 07 0102030405 3AF90A 7800")},
      {"62 491F0000", variant("A7 07" + latin + "1000 6162")},
      {"62 491F0000", variant("A5 02 1000 6162")},
  };
  std::vector<std::string> all{
      kPackets + packets(loginAccepted(), 20),
      kPrelogin + hex("00 0010 0006  01 0016 0001  07 0017 0002  FF  10001027 0000  01  AABB"),
      kBrowser + hex("05") + counted("ServerName;h;InstanceName;i;IsClustered;No;Version;16;tcp;1433;;", 2),
      '\7' + loginAccepted(),
      '\7' + redirect("other\\instance", 1433),
      '\7' + change(8, hex("08 0102030405060708 00")) + error(1205, 13, "deadlock") +
          error(1, 0, "note", "AB") + change(10, hex("00 00")) + done(2),
      '\7' + hex("79 01000000 AC 0100") + text("@p") + hex("01 00000000 0000 26 04 04 01000000") +
          done(0, 0, "FE"),
      '\7' + hex("81 0200") + column(hex("26 04")) + column(hex("A5 0800")) + hex("A9 0200 0100") +
          hex("D2 01 0100 61  D2 03  D1 00 FFFF") + done(0x11, 3) + hex("81 FFFF D1 00 0000") + done(),
  };
  for (const auto& [type, value] : values)
    all.push_back('\3' + metadata(hex(type)) + hex("D1") + value + hex("D2 00") + value + done(0x10, 2));
  return all;
}

}  // namespace waybill::fuzz
