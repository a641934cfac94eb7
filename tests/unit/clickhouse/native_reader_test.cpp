#include "clickhouse/native_reader.h"

#include <gmock/gmock.h>
#include <zstd.h>

#include <random>

#include "clickhouse/zstd_stream.h"
#include "core/error.h"
#include "core/owned_column.h"

namespace waybill::clickhouse {
namespace {

using ::testing::HasSubstr;
using ::testing::ThrowsMessage;
using Rows = std::vector<std::string>;

/// Gives at most `piece` bytes at a time.
class MemoryStream : public ByteStream {
 public:
  MemoryStream(std::string bytes, size_t piece) : bytes_(std::move(bytes)), piece_(piece) {}

  size_t read(char* out, size_t room) override {
    const size_t size = bytes_.copy(out, std::min(room, piece_), next_);
    next_ += size;
    return size;
  }

 private:
  std::string bytes_;
  size_t piece_;
  size_t next_ = 0;
};

std::unique_ptr<ByteStream> streamOf(const std::string& bytes, size_t piece = SIZE_MAX) {
  return std::make_unique<MemoryStream>(bytes, piece);
}

/// Every value, block by block and column by column.
Rows readAll(std::unique_ptr<ByteStream> stream, size_t maxBlockBytes = 4096) {
  NativeReader reader(std::move(stream), maxBlockBytes);
  Rows values;
  while (const Batch* batch = reader.next()) {
    for (size_t i = 0; i < batch->columns.size(); ++i) {
      for (size_t row = 0; row < batch->rows; ++row)
        values.push_back(describeValue(reader.fields()[i].type.type, batch->columns[i], row));
    }
  }
  return values;
}

/// Two rows.
struct Sample {
  std::string type;
  std::string hex;
  Rows values;

  std::string header() const { return std::string("\1c") + static_cast<char>(type.size()) + type; }
  std::string block() const { return "\1\2" + header() + fromHex(hex); }
};

std::string word(const std::string& firstBytes) {
  return firstBytes + std::string(16 - firstBytes.size(), '0');
}

/// The version, the flags with the width of a position, the dictionary, the rows and the positions.
std::string dictionary(const std::string& width, const std::string& count, const std::string& entries,
                       const std::string& positions) {
  return word("01") + word(width + "06") + word(count) + entries + word("02") + positions;
}

const std::vector<Sample> kSamples = {
    {"Int8", "80 7F", {"-128", "127"}},
    {"UInt16", "FFFF 0100", {"65535", "1"}},
    {"UInt32", "FFFFFFFF 00000080", {"4294967295", "2147483648"}},
    {"UInt64", "FFFFFFFFFFFFFFFF" + word("01"), {"18446744073709551615", "1"}},
    {"Int128", std::string(32, 'F') + word("") + word("01"), {"-1", "18446744073709551616"}},
    {"Nullable(Decimal(9, 2))", "0100 00000000 FBFFFFFF", {"NULL", "-0.05"}},
    {"Float32", "CDCCCC3D 000080FF", {"0.1", "-inf"}},
    {"Date32", "FFFFFFFF 01000000", {"1969-12-31", "1970-01-02"}},
    {"DateTime64(3)",
     "FFFFFFFFFFFFFFFF" + word("E803"),
     {"1969-12-31T23:59:59.999Z", "1970-01-01T00:00:01Z"}},
    {"UUID",
     "7766554433221100 FFEEDDCCBBAA9988" + word("") + word("01"),
     {"00112233-4455-6677-8899-aabbccddeeff", "00000000-0000-0000-0000-000000000001"}},
    {"String", "00 8001" + std::string(256, '3'), {"''", "'" + std::string(60, '3') + "'..."}},
    {"FixedString(2)", "6100 6263", {R"('a\x00')", "'bc'"}},
    {"LowCardinality(String)", dictionary("00", "02", "00 0161", "01 00"), {"'a'", "''"}},
    {"LowCardinality(Nullable(String))", dictionary("01", "02", "00 00", "0100 0000"), {"''", "NULL"}},
    {"LowCardinality(Int8)", dictionary("02", "02", "00 FF", "01000000 00000000"), {"-1", "0"}},
    {"LowCardinality(UInt64)",
     dictionary("03", "02", word("") + word("07"), word("01") + word("01")),
     {"7", "7"}},
};

/// One block with every sample as a column.
struct Wide {
  std::string bytes = {static_cast<char>(kSamples.size()), '\2'};
  Rows values;

  Wide() {
    for (const Sample& sample : kSamples) {
      bytes += sample.header() + fromHex(sample.hex);
      values.insert(values.end(), sample.values.begin(), sample.values.end());
    }
  }
};

TEST(NativeReader, ReadsEachTypeAndSkipsEmptyBlocks) {
  for (const Sample& sample : kSamples) {
    const std::string empty = fromHex("01 00") + sample.header();
    EXPECT_EQ(readAll(streamOf(empty + sample.block() + empty)), sample.values) << sample.type;
  }
  EXPECT_EQ(readAll(streamOf("")), Rows());
}

TEST(NativeReader, DoesNotDependOnHowTheBytesArrive) {
  const Wide wide;
  Rows twice = wide.values;
  twice.insert(twice.end(), wide.values.begin(), wide.values.end());
  for (const size_t piece : {1, 2, 7, 129, 500, 100'000})
    EXPECT_EQ(readAll(streamOf(wide.bytes + wide.bytes, piece)), twice) << piece;
}

/// Row `n` has `n % 7` in each column, but for the last: that is NULL where the others have 0.
std::string blockOfSevens(char rows) {
  std::string digits;
  std::string strings;
  std::string numbers;
  std::string nulls;
  for (int row = 0; row < rows; ++row) {
    digits += static_cast<char>('0' + row % 7);
    strings += std::string("\1") + digits.back();
    numbers += static_cast<char>(row % 7);
    nulls += static_cast<char>(row % 7 == 0 ? 1 : 0);
  }
  const std::string entries = fromHex(word("01") + word("0006") + word("07")) + strings.substr(0, 14);
  return std::string{'\5', rows} + Sample{"FixedString(1)"}.header() + digits + Sample{"String"}.header() +
         strings + Sample{"LowCardinality(String)"}.header() + entries + rows + std::string(7, '\0') +
         numbers + Sample{"UInt8"}.header() + numbers + Sample{"Nullable(String)"}.header() + nulls + strings;
}

TEST(NativeReader, GivesNarrowColumnsInBatchesThatFitTheLimit) {
  constexpr size_t kLimit = 2048;
  for (const size_t piece : {size_t{1}, SIZE_MAX}) {
    NativeReader reader(streamOf(blockOfSevens(119) + blockOfSevens(100), piece), kLimit);
    size_t seen = 0;
    while (const Batch* batch = reader.next()) {
      EXPECT_LE(batch->rows * batch->columns.size() * sizeof(std::string_view), kLimit / 4);
      for (size_t row = 0; row < batch->rows; ++row, ++seen) {
        Rows values;
        for (size_t i = 0; i < batch->columns.size(); ++i)
          values.push_back(describeValue(reader.fields()[i].type.type, batch->columns[i], row));
        const std::string digit = std::to_string(seen % 7);
        const std::string text = "'" + digit + "'";
        EXPECT_EQ(values, (Rows{text, text, text, digit, digit == "0" ? "NULL" : text})) << seen;
      }
    }
    EXPECT_EQ(seen, 219U);
  }
}

TEST(NativeReader, CountsTheDecodedDictionariesOfAllColumns) {
  const Sample sample{"LowCardinality(String)", dictionary("00", "64", std::string(200, '0'), "00 00")};
  const std::string column = sample.block().substr(2);
  const std::string twoColumns = "\2\2" + column + column;
  EXPECT_EQ(readAll(streamOf(twoColumns + twoColumns)), Rows(8, "''"));
  EXPECT_THAT([&] { readAll(streamOf("\3\2" + column + column + column)); },
              ThrowsMessage<Error>(HasSubstr("memory_limit")));
}

TEST(NativeReader, EveryCutInsideABlockIsWorthAnotherTry) {
  const Wide wide;
  for (size_t size = 1; size < wide.bytes.size(); ++size) {
    try {
      readAll(streamOf(wide.bytes + wide.bytes.substr(0, size)));
      ADD_FAILURE() << size;
    } catch (const Error& error) {
      EXPECT_EQ(error.kind(), ErrorKind::Transient) << size;
    }
  }
}

TEST(NativeReader, GivesTheMessageOfAServerThatStopsHalfWay) {
  const std::string message = "Code: 241. DB::Exception: Memory limit exceeded. (MEMORY_LIMIT_EXCEEDED)";
  const Wide wide;
  for (const std::string& ending : {message + " (version 24.8)\n", "\r\n__exception__\r\ntag\r\n" + message +
                                                                       "\n73 tag\r\n__exception__\r\n"}) {
    for (const size_t piece : {size_t{1}, SIZE_MAX}) {
      for (const size_t more : {0, 1, 2, 20}) {
        EXPECT_THAT([&] { readAll(streamOf(wide.bytes + wide.bytes.substr(0, more) + ending, piece)); },
                    ThrowsMessage<Error>(HasSubstr(message)));
      }
    }
  }
}

TEST(NativeReader, RefusesWhatIsMalformed) {
  const auto lowCardinality = [](const std::string& hex) {
    return Sample{"LowCardinality(Int8)", hex}.block();
  };
  const std::pair<std::string, const char*> cases[] = {
      {fromHex("00 00"), "number of columns"},
      {kSamples[0].block() + Wide().bytes, "number of columns"},
      {kSamples[0].block() + kSamples[1].block(), "changed its type"},
      {Sample{"Array(Int8)", ""}.block(), "unexpected type"},
      {std::string(11, '\xFF'), "not in the Native format"},
      {fromHex("01 FFFFFFFFFFFFFFFF7F"), "memory_limit"},
      {Sample{"String", "FFFFFFFFFFFFFFFFFF01"}.block(), "memory_limit"},
      {lowCardinality(dictionary("00", "FFFFFFFFFFFFFFFF", "", "")), "memory_limit"},
      {lowCardinality(dictionary("00", "01", "00", "00 01")), "outside its dictionary"},
      {lowCardinality(dictionary("04", "01", "00", "00 00")), "dictionary layout"},
  };
  for (const auto& refused : cases) {
    EXPECT_THAT([&] { readAll(streamOf(refused.first)); }, ThrowsMessage<Error>(HasSubstr(refused.second)));
  }
}

TEST(NativeReader, DamagedBytesGiveValuesOrAnError) {
  const std::string whole = Wide().bytes + Wide().bytes;
  std::mt19937 random(1);
  int refused = 0;
  constexpr int kRounds = 3000;
  for (int round = 0; round < kRounds; ++round) {
    std::string bytes = whole;
    for (int change = round % 3; change >= 0; --change) {
      const size_t place = random() % bytes.size();
      bytes.replace(place, round % 5 == 0 ? random() % 9 : 1, 1, static_cast<char>(random()));
    }
    try {
      readAll(streamOf(bytes, 1 + random() % 300));
    } catch (const Error&) {
      ++refused;
    }
  }
  EXPECT_GT(refused, 0);
  EXPECT_LT(refused, kRounds);
}

std::string compress(const std::string& bytes) {
  std::string frame(ZSTD_compressBound(bytes.size()), '\0');
  frame.resize(ZSTD_compress(frame.data(), frame.size(), bytes.data(), bytes.size(), 1));
  return frame;
}

TEST(ZstdStream, ReadsSeveralFramesInAnyPieces) {
  const Wide wide;
  const std::string frames =
      compress(wide.bytes.substr(0, 99)) + compress("") + compress(wide.bytes.substr(99));
  for (const size_t piece : {1, 13, 100'000})
    EXPECT_EQ(readAll(decompressZstd(streamOf(frames, piece))), wide.values);
}

TEST(ZstdStream, GivesNoMoreThanIsAskedFor) {
  const auto stream = decompressZstd(streamOf(compress(std::string(1'000'000, 'x'))));
  std::string out(1000, '\0');
  size_t total = 0;
  while (const size_t size = stream->read(out.data(), 999)) total += size;
  EXPECT_EQ(total, 1'000'000);
  EXPECT_EQ(out, std::string(999, 'x') + '\0');
}

TEST(ZstdStream, ACutOrForeignStreamFails) {
  const std::string frame = compress(Wide().bytes);
  for (size_t size = 1; size < frame.size(); ++size)
    EXPECT_THROW(readAll(decompressZstd(streamOf(frame.substr(0, size)))), Error) << size;
  EXPECT_THAT([] { readAll(decompressZstd(streamOf(Wide().bytes))); },
              ThrowsMessage<Error>(HasSubstr("damaged")));
}

}  // namespace
}  // namespace waybill::clickhouse
