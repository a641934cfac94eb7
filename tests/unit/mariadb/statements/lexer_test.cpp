#include "mariadb/statements/lexer.h"

#include <gtest/gtest.h>

namespace waybill::mariadb {
namespace {

TEST(Lexer, SplitsAsTheServerDoes) {
  const struct {
    std::string_view sql;
    std::string_view tokens;  ///< Unquoted, each before a bar.
    SqlMode mode{};
    std::string_view charset = "utf8mb4";
  } kCases[] = {
      {"a # b\n c -- d\n e /* f */ g;", "a|c|e|g|"},
      {"1--1", "1|-|-|1|"},
      {"a /*! b */ /*!40101 c*/ /*M!100300 d */ /*!101119 e */", "a|b|c|d|e|"},
      {"a /*!50700 b */ /*!110000 c /* d */ e */ /*M!999999 f */ /*M!50700 g */", "a|g|"},
      {R"('a''b\'c\n\%' `d``\` "e\"")", "a'b'c\n\\%|d`\\|e\"|"},
      {R"('a\' b)", "a\\|b|", SqlMode::NoBackslashEscapes},
      {R"("a\" b)", "a\\|b|", SqlMode::AnsiQuotes},
      {"[a]]b] c", "a]b|c|", SqlMode::Mssql},
      {"'\x95\x5C' \x83\x60 a", "\x95\x5C|\x83\x60|a|", {}, "sjis"},
      {"'\xBF\x5C' a", "\xBF\x5C|a|", {}, "gbk"},
      {"'\xBF\x5C' a'", "\xBF' a|", {}, "latin1"},
      {"1e5FROM 1.5e-3 .5 1a 0x1F 0x1G t.1e \\NFROM", "1e5|FROM|1.5e-3|.5|1a|0x1F|0x1G|t|.|1e|\\N|FROM|"},
      {"@a.b @'c d' @@global.e", "@a.b|@'c d'|@@global.e|"},
      {"'a", "broken"},
      {"a /* b", "broken"},
      {"/*! a", "broken"},
  };
  for (const auto& [sql, expected, mode, charset] : kCases) {
    Session session;
    session.sqlMode = static_cast<uint64_t>(mode);
    const auto tokens = tokenize(sql, session, charset, 101119);
    std::string text = tokens ? "" : "broken";
    for (const Token& token : tokens.value_or(std::vector<Token>())) {
      const bool isQuoted = token.isName() || token.kind == Token::Kind::String;
      text += (isQuoted ? unquote(token, session, charset) : std::string(token.text)) + "|";
    }
    EXPECT_EQ(text, expected) << sql;
  }
}

}  // namespace
}  // namespace waybill::mariadb
