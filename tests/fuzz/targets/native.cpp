// ClickHouse's Native blocks, after a byte that is the size of the pieces in which they arrive. After a 0
// comes the name of a type instead.

#include "clickhouse/native_reader.h"
#include "clickhouse/value_parsers.h"
#include "mssql/tds/wire.h"
#include "target.h"
#include "values.h"

namespace waybill::fuzz {
namespace {

using tds::wire::counted;
using tds::wire::hex;
using tds::wire::little;

/// Small, so that short inputs reach it, and are decoded in several batches.
constexpr size_t kMaxBlockBytes = 2048;

class MemoryStream : public clickhouse::ByteStream {
 public:
  MemoryStream(std::string_view bytes, size_t piece) : rest_(bytes), piece_(piece) {}

  size_t read(char* out, size_t room) override {
    const size_t size = rest_.copy(out, std::min(room, piece_));
    rest_.remove_prefix(size);
    return size;
  }

 private:
  std::string_view rest_;
  size_t piece_;
};

Digest readBlocks(std::string_view bytes, size_t piece) {
  clickhouse::NativeReader reader(std::make_unique<MemoryStream>(bytes, piece), kMaxBlockBytes);
  Digest digest;
  while (const Batch* batch = reader.next()) {
    std::vector<ColumnType> types;
    for (const auto& field : reader.fields()) types.push_back(field.type.type);
    digest += useValues(types, *batch);
  }
  return digest;
}

/// On a second line is the text of a value.
void readType(std::string_view input) {
  clickhouse::onOneLine(input);
  const auto type = clickhouse::parseDataType(takeUpTo('\n', input));
  if (!type) throw Error(ErrorKind::Usage, "an unknown type");
  if (type->readThrough != "toString") return;
  const clickhouse::ValueParser parser = clickhouse::makeValueParser(*type);
  try {
    parser.parse(input, std::vector<char>(parser.width).data());
  } catch (const BadValue& bad) {
    throw Error(ErrorKind::Value, bad.reason);
  }
}

}  // namespace

void parse(std::string_view input) {
  const size_t piece = takeChoice(input);
  if (piece == 0) return readType(input);
  readWholeAndInPieces(piece, [&](size_t size) { return readBlocks(input, size); });
}

std::vector<std::string> seeds() {
  const auto dictionary = [](int width, const std::string& entries, const std::string& positions) {
    return little(1, 8) + little(0x600 + width, 8) + little(2, 8) + hex(entries) + little(2, 8) +
           hex(positions);
  };
  const std::string longs = little(1'800'000'000'000, 8) + little(5, 8);
  const std::pair<std::string, std::string> twoRows[] = {
      {"Int8", hex("80 7F")},
      {"Bool", hex("00 01")},
      {"Nullable(UInt16)", hex("01 00  0000 FFFF")},
      {"UInt64", longs},
      {"Int128", longs + longs},
      {"Float32", hex("0000C03F 0000807F")},
      {"Float64", longs},
      {"Decimal(9, 2)", hex("E2040000 FFFFFFFF")},
      {"Decimal(18, 6)", longs},
      {"Decimal(38, 10)", longs + longs},
      {"UUID", longs + longs},
      {"Date", hex("0000 FFFF")},
      {"Date32", hex("00500000 FFFFFFFF")},
      {"DateTime('UTC')", hex("00000000 FFFFFFFF")},
      {"DateTime64(3, 'Europe/Paris')", longs},
      {"Time", hex("10000000 F0FFFFFF")},
      {"Time64(9)", longs},
      {"FixedString(3)", hex("610000 C3A962")},
      {"String", hex("00 8201") + std::string(130, 'x')},
      {"SimpleAggregateFunction(max, Nullable(String))", hex("00 01  0161 00")},
      {"LowCardinality(Nullable(String))", dictionary(0, "00 0161", "01 00")},
      {"LowCardinality(Int32)", dictionary(1, "00000000 07000000", "0100 0100")},
  };
  std::vector<std::string> all;
  for (const auto& [type, values] : twoRows) {
    const std::string column = counted("c", 1) + counted(type, 1) + values;
    all.push_back("\3\1\2" + column);
    if (type.ends_with("String))")) all.push_back("\7\2\2" + column + column + "\2\2" + column + column);
  }
  const std::string forty = std::string(40, '\0');
  all.push_back("\5\3\50" + counted("c", 1) + counted("Nullable(String)", 1) + forty + forty +
                counted("c", 1) + counted("LowCardinality(UInt8)", 1) + little(1, 8) + little(0x600, 8) +
                little(1, 8) + "x" + little(40, 8) + forty + counted("c", 1) + counted("FixedString(1)", 1) +
                forty);
  for (const char* type :
       {"Enum8('a' = 1, 'it\\'s' = -2)\nit's", "Enum16('a,b' = 300)\na,b", "IPv4\n192.0.2.1",
        "Nullable(IPv6)\n2001:db8::1", "Decimal(76, 2)\n-12.50", "Int256\n-5", "UInt128\n5",
        "Map(String, Array(Tuple(`a)` Int8, b Nullable(String))))", "Variant(Int8, String)"})
    all.push_back(std::string(1, '\0') + type);
  return all;
}

}  // namespace waybill::fuzz
