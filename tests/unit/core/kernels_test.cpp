// Each instruction set must give what the plain version does, which is ICU's, iconv's and xxHash's work.

#include <gmock/gmock.h>
#include <sys/mman.h>

#include <random>
#include <utility>

#include "core/digest.h"
#include "core/owned_column.h"
#include "core/simd.h"
#include "core/text_column_codec.h"
#include "core/text_kernels.h"
#include "core/unicode.h"

namespace waybill {
namespace {

class Kernels : public testing::TestWithParam<Simd> {
 protected:
  void SetUp() override { simdInUse() = GetParam(); }
  void TearDown() override { simdInUse() = supportedSimd().back(); }

  template <class Work>
  static auto plainly(Work work) {
    const Simd tested = std::exchange(simdInUse(), Simd::Plain);
    auto result = work();
    simdInUse() = tested;
    return result;
  }

  std::mt19937_64 random{7};
};

INSTANTIATE_TEST_SUITE_P(EachInstructionSet, Kernels, testing::ValuesIn(supportedSimd()));

/// Reading beyond the padding of this one value is a crash.
class GuardedValue {
 public:
  Column hold(std::string_view bytes, char padding) {
    char* const start = pages_ + kSize - kStringPadding - bytes.size();
    std::fill_n(start + bytes.copy(start, bytes.size()), kStringPadding, padding);
    view_ = {start, bytes.size()};
    return {reinterpret_cast<const char*>(&view_)};
  }

 private:
  static constexpr size_t kSize = 1 << 16;
  static char* map() {
    void* const pages = mmap(nullptr, 2 * kSize, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    mprotect(pages, kSize, PROT_READ | PROT_WRITE);
    return static_cast<char*>(pages);
  }

  char* pages_ = map();
  std::string_view view_;
};

/// The kernel is asked itself, since the codec would hide a valid value that it refuses.
void expectAsIcu(const std::string& input, bool toUtf16) {
  static GuardedValue guarded;
  std::string expected(input.size() * 2, '\0');
  const auto size = toUtf16 ? utf8ToUtf16(input, expected.data()) : utf16ToUtf8(input, expected.data());
  std::string out(input.size() * (toUtf16 ? 4 : 3) / 2 + kKernelSlack, '\0');
  for (const char padding : {'\x80', '\xDC', '\0'}) {
    const Column column = guarded.hold(input, padding);
    std::string_view view;
    const bool taken = toUtf16 ? columnToUtf16(column, 1, false, out.data(), &view)
                               : columnToUtf8(column, 1, out.data(), &view);
    ASSERT_EQ(taken, size && simdInUse() != Simd::Plain) << testing::PrintToString(input);
    if (taken) {
      ASSERT_EQ(view, expected.substr(0, *size)) << testing::PrintToString(input);
    }
  }
}

std::string unitsOf(std::initializer_list<uint32_t> units) {
  std::string bytes;
  for (const uint32_t unit : units) bytes += {static_cast<char>(unit), static_cast<char>(unit >> 8)};
  return bytes;
}

TEST_P(Kernels, ConvertEveryCharacter) {
  std::string utf16;
  for (uint32_t code = 0; code < 0x110000; code += code < 0x11000 ? 1 : 7) {
    if (code >= 0x10000) utf16 += unitsOf({0xD7C0 + (code >> 10), 0xDC00 + (code & 0x3FF)});
    if (code < 0xD800 || (code >= 0xE000 && code < 0x10000)) utf16 += unitsOf({code});
    if (utf16.size() < 1000) continue;
    expectAsIcu(utf16, false);
    expectAsIcu(fromUtf16(std::exchange(utf16, "")), true);
  }
  expectAsIcu("\U0010FFFF", true);
  expectAsIcu(unitsOf({0xDBFF, 0xDFFF}), false);
}

TEST_P(Kernels, TakeOnlyValidUtf8AtEveryPlace) {
  const std::string edges = fromHex("00 41 7F 80 8F 90 9F A0 BF C0 C1 C2 DF E0 E1 ED EF F0 F1 F4 F5 F8 FF");
  for (const char first : edges) {
    for (const char second : edges) {
      for (const char* rest : {"", "\x80", "\xBF\x80", "\x80\x80\x80", "a", "\x80z", "\x80\xC2\x80"}) {
        for (const size_t before : {0, 5, 6, 7, 13, 14, 15, 28, 29, 30, 31, 32})
          expectAsIcu(std::string(before, 'x') + first + second + rest, true);
      }
    }
  }
}

TEST_P(Kernels, TakeOnlyWholeSurrogatePairsAtEveryPlace) {
  const std::array<uint32_t, 8> edges{0, 0x7F, 0x80, 0x800, 0xD800, 0xDBFF, 0xDC00, 0xDFFF};
  for (const uint32_t first : edges) {
    for (const uint32_t second : edges) {
      for (size_t before = 0; before < 34; ++before) {
        for (const std::string& rest : {std::string(), unitsOf({0xDC00}), toUtf16("abc"), std::string("a")})
          expectAsIcu(toUtf16(std::string(before, 'x')) + unitsOf({first, second}) + rest, false);
      }
    }
  }
}

TEST_P(Kernels, AgreeOnMixedAndDamagedText) {
  const std::array<std::string, 6> pieces{"a",    "é", "価",
                                          "🙂", " ", "plain text that is longer than a vector"};
  for (int i = 0; i < 3000; ++i) {
    std::string text;
    for (size_t count = random() % 40; count > 0; --count) text += pieces[random() % pieces.size()];
    for (const bool toWide : {true, false}) {
      std::string input = toWide ? text : toUtf16(text);
      if (i % 2 == 0 && !input.empty()) input[random() % input.size()] = static_cast<char>(random());
      expectAsIcu(input, toWide);
    }
  }
}

/// The values, or the row and reason of the refusal.
template <class Convert>
std::vector<std::string> outcomeOf(const std::vector<std::string>& values, Convert convert) {
  const OwnedColumn input(ColumnType::of(Kind::Text), values);
  std::vector<std::string> results;
  try {
    const Column column = convert(input.view());
    for (size_t row = 0; row < values.size(); ++row)
      results.emplace_back(column.isNull(row) ? "NULL" : column.at<std::string_view>(row));
  } catch (const BadValue& bad) {
    results = {std::to_string(bad.row), bad.reason};
  }
  return results;
}

TEST_P(Kernels, RefuseTheFirstBadValueOfAColumn) {
  using testing::ElementsAre;
  using testing::HasSubstr;
  const std::string nul("a\0", 2);
  for (const int codePage : {1200, 65001, 1252, 932}) {
    TextColumnCodec codec(codePage);
    const auto encode = [&](const std::vector<std::string>& values, bool forbidsNul) {
      return outcomeOf(values, [&](const Column& in) { return codec.encode(in, values.size(), forbidsNul); });
    };
    // Together these two would be a character.
    EXPECT_THAT(encode({"a", "NULL", "\xC2", "\xA7"}, false), ElementsAre("2", HasSubstr("not valid UTF-8")));
    EXPECT_THAT(encode({"", nul, "\xFF"}, true), ElementsAre("1", HasSubstr("NUL")));
    EXPECT_THAT(encode({"", "a", nul}, true), ElementsAre("2", HasSubstr("NUL")));
    const std::vector<std::string> values{"§", "NULL", "", nul, "a", "x§"};
    const std::vector<std::string> stored = encode(values, false);
    EXPECT_EQ(outcomeOf(stored, [&](const Column& in) { return codec.decode(in, values.size()); }), values);
  }
}

TEST_P(Kernels, TablesOfCodePagesAgreeWithIconv) {
  for (const int codePage : {437, 850, 874, 1250, 1251, 1252, 1253, 1254, 1256, 1257}) {
    TextColumnCodec codec(codePage);
    TextCodec iconv(codePage);
    std::array<char, 64> out{};
    for (int byte = 0; byte < 256; ++byte) {
      const std::array<char, 64> stored{static_cast<char>(byte)};
      const auto decoded = outcomeOf({{stored[0]}}, [&](const Column& in) { return codec.decode(in, 1); });
      const auto size = iconv.decode({stored.data(), 1}, out.data());
      ASSERT_EQ(decoded.size(), size ? 1U : 2U) << codePage << " " << byte;
      if (!size) continue;
      const std::array<char, 64> text = out;
      EXPECT_EQ(decoded[0], std::string(text.data(), *size));
      EXPECT_THAT(
          outcomeOf(decoded, [&](const Column& in) { return codec.encode(in, 1, false); }),
          testing::ElementsAre(std::string(out.data(), iconv.encode({text.data(), *size}, out.data()))));
    }
    for (const char* lacking : {"価", "🙂"}) {
      EXPECT_THAT(outcomeOf({"a", lacking}, [&](const Column& in) { return codec.encode(in, 2, false); }),
                  testing::ElementsAre("1", testing::HasSubstr("lacks")));
    }
  }
}

/// Random values, with the extremes and many trailing zeros among them.
struct RandomColumn {
  static constexpr size_t kRows = 150;

  RandomColumn(const ColumnType& type, std::mt19937_64& random) {
    static const std::string kText(400, 'x');
    const bool isWide = random() % 2 == 0;
    for (size_t row = 0; row < kRows; ++row) {
      const std::array<int64_t, 5> edges{0, INT64_MIN, INT64_MAX, 0x7FF0000000000001, -1};
      const int64_t number = random() % 4 == 0 ? edges[random() % edges.size()]
                                               : static_cast<int64_t>(random()) / powerOfTen(random() % 19);
      const int64_t unit = powerOfTen(random() % 19);
      const int64_t rounded = number / unit * unit;
      char* const out = values.data() + row * widthOf(type.storage());
      if (type.isString()) {
        storeUnaligned(out, std::string_view(kText.data(), random() % 300));
      } else if (type.storage() == Storage::Int128) {
        storeUnaligned(out, Int128{rounded} * (isWide ? powerOfTen(random() % 19) : 1));
      } else {
        storeUnaligned(out, rounded);
      }
      nulls[row] = static_cast<char>(random() % 3 == 0 ? random() : 0);
      offsets[row] = static_cast<int16_t>(random() % 1680 - 840);
    }
    column = {values.data(), random() % 2 == 0 ? nulls.data() : nullptr,
              type.isTime() && random() % 4 == 0 ? offsets.data() : nullptr};
  }

  std::array<char, kRows * sizeof(Int128)> values{};
  std::array<char, kRows> nulls{};
  std::array<int16_t, kRows> offsets{};
  Column column;
};

// The numbers of columns pass through each of XXH3's ways, and the ends of its stripes and blocks.
TEST_P(Kernels, GiveThePlainDigestForAnyColumns) {
  for (size_t count = 1; count < 200; count += count < 70 ? 1 : 29) {
    std::vector<ColumnType> types;
    std::deque<RandomColumn> columns;
    Batch batch{RandomColumn::kRows};
    while (types.size() < count) {
      const std::array choices{ColumnType::integer(INT64_MIN, INT64_MAX),
                               ColumnType::integer(0, UINT64_MAX),
                               ColumnType::decimal(18, static_cast<int>(random() % 19)),
                               ColumnType::decimal(38, static_cast<int>(random() % 39)),
                               ColumnType::of(Kind::Float64),
                               ColumnType::of(Kind::Uuid),
                               ColumnType::of(Kind::Text),
                               ColumnType::date(INT64_MIN, INT64_MAX),
                               ColumnType::timestamp(static_cast<int>(random() % 10), INT64_MIN, INT64_MAX),
                               ColumnType::timeOfDay(6, INT64_MIN, INT64_MAX)};
      types.push_back(choices[random() % choices.size()]);
      batch.columns.push_back(columns.emplace_back(types.back(), random).column);
    }
    const auto digest = [&] { return Digester(types).digest(batch, count % 5, batch.rows); };
    EXPECT_TRUE(digest() == plainly(digest)) << count << " columns";
  }
}

TEST_P(Kernels, AWideDecimalHashesAsItsDigitsDo) {
  const std::vector<std::string> values{"12345678901234567890120.5",
                                        "-99999999999999999999.000000001",
                                        "0",
                                        "-100000000000000000000",
                                        "18446744073709551616",
                                        "1.5",
                                        "18446744073709551615.1",
                                        "9999999999999999999999999999.99"};
  Digest expected;
  for (const std::string& value : values) {
    const ColumnType digits = ColumnType::decimal(60, 10);
    expected += Digester({digits}).digest({1, {OwnedColumn(digits, {value}).view()}}, 0, 1);
  }
  const ColumnType wide = ColumnType::decimal(38, 10);
  EXPECT_TRUE(Digester({wide}).digest({8, {OwnedColumn(wide, values).view()}}, 0, 8) == expected);
}

}  // namespace
}  // namespace waybill
