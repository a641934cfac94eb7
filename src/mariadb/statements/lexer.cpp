#include "mariadb/statements/lexer.h"

#include <algorithm>
#include <cctype>

#include "core/scanner.h"

namespace waybill::mariadb {
namespace {

using TokenKind = Token::Kind;

/// MariaDB skips `/*!` comments for these versions of MySQL.
constexpr int64_t kFirstForeignVersion = 50700;
constexpr int64_t kLastForeignVersion = 99999;

bool isDigit(char letter) {
  return letter >= '0' && letter <= '9';
}

bool isNameLetter(char letter) {
  const auto byte = static_cast<uint8_t>(letter);
  return byte >= 0x80 || std::isalnum(byte) != 0 || letter == '_' || letter == '$';
}

/// In these character sets, the second byte of a character may look like ASCII.
class Characters {
 public:
  explicit Characters(std::string_view charset)
      : shiftJis_(charset == "sjis" || charset == "cp932"),
        big5_(charset == "big5"),
        gbk_(charset == "gbk") {}

  size_t sizeAt(std::string_view text, size_t at) const {
    const auto lead = static_cast<uint8_t>(text[at]);
    if (lead < 0x81 || at + 1 == text.size()) return 1;
    const auto trail = static_cast<uint8_t>(text[at + 1]);
    const auto ends = [&](int first, int last) {
      return (trail >= 0x40 && trail <= 0x7E) || (trail >= first && trail <= last);
    };
    const bool isPair = (shiftJis_ && (lead <= 0x9F || (lead >= 0xE0 && lead <= 0xFC)) && ends(0x80, 0xFC)) ||
                        (big5_ && lead >= 0xA1 && lead <= 0xF9 && ends(0xA1, 0xFE)) ||
                        (gbk_ && lead <= 0xFE && ends(0x80, 0xFE));
    return isPair ? 2 : 1;
  }

 private:
  bool shiftJis_;
  bool big5_;
  bool gbk_;
};

class Lexer {
 public:
  Lexer(std::string_view sql, const Session& session, std::string_view charset, int version)
      : sql_(sql), session_(session), characters_(charset), version_(version) {}

  std::optional<std::vector<Token>> run() {
    while (true) {
      const size_t before = at_;
      while (skipSpace()) {
      }
      if (at_ >= sql_.size()) break;
      const size_t start = at_;
      const TokenKind kind = scan(start == before);
      tokens_.push_back({sql_.substr(start, at_ - start), kind, start != before});
    }
    if (broken_ || inRunComment_) return std::nullopt;
    while (!tokens_.empty() && tokens_.back().is(";")) tokens_.pop_back();
    return std::move(tokens_);
  }

 private:
  char peek(size_t ahead = 0) const { return at_ + ahead < sql_.size() ? sql_[at_ + ahead] : '\0'; }
  bool comes(std::string_view text) const { return sql_.substr(at_).starts_with(text); }

  bool skipSpace() {
    if (at_ >= sql_.size()) return false;
    if (std::isspace(static_cast<uint8_t>(peek())) != 0) {
      ++at_;
    } else if (peek() == '#' ||
               (comes("--") && (static_cast<uint8_t>(peek(2)) <= ' ' || peek(2) == '\x7F'))) {
      at_ = std::min(sql_.find('\n', at_), sql_.size());
    } else if (inRunComment_ && comes("*/")) {
      inRunComment_ = false;
      at_ += 2;
    } else if (comes("/*")) {
      enterComment();
    } else {
      return false;
    }
    return true;
  }

  void enterComment() {
    at_ += 2;
    const bool isOwn = comes("M!");
    if (!isOwn && peek() != '!') return skipComment(false);
    at_ += isOwn ? 2 : 1;
    const int64_t version = Scanner(sql_.substr(at_)).digits(5, 6);
    if (version > version_ || (!isOwn && version >= kFirstForeignVersion && version <= kLastForeignVersion))
      return skipComment(true);
    if (version >= 0) at_ += isDigit(peek(5)) ? 6 : 5;
    inRunComment_ = true;
  }

  void skipComment(bool mayNest) {
    while (at_ < sql_.size() && !comes("*/")) {
      const bool nests = mayNest && comes("/*");
      at_ += nests ? 2 : 1;
      if (nests) skipComment(false);
    }
    broken_ = broken_ || at_ >= sql_.size();
    at_ = std::min(at_ + 2, sql_.size());
  }

  TokenKind scan(bool touchesLast) {
    const char first = peek();
    const bool continues = touchesLast && !tokens_.empty();
    if (first == '\'' || first == '"' || first == '`' || (first == '[' && session_.has(SqlMode::Mssql)))
      return scanQuoted();
    if (first == '@') return scanVariable();
    const bool followsDot = continues && tokens_.back().is(".");
    const bool startsFraction = first == '.' && isDigit(peek(1)) && !(continues && tokens_.back().isName());
    if (!followsDot && (isDigit(first) || startsFraction) && scanNumber()) return TokenKind::Number;
    if (isNameLetter(first)) {
      skipName();
      return followsDot || (peek() == '.' && isNameLetter(peek(1))) ? TokenKind::Name : TokenKind::Word;
    }
    // This is NULL, even right before a word.
    const bool isNull = comes("\\N");
    at_ += isNull ? 2 : 1;
    return isNull ? TokenKind::Number : TokenKind::Symbol;
  }

  void skipName() {
    while (isNameLetter(peek())) at_ += characters_.sizeAt(sql_, at_);
  }

  TokenKind scanQuoted() {
    const char quote = peek() == '[' ? ']' : peek();
    const bool isString = quote == '\'' || (quote == '"' && !session_.has(SqlMode::AnsiQuotes));
    const bool escapes = isString && !session_.has(SqlMode::NoBackslashEscapes);
    for (++at_; at_ < sql_.size() && (peek() != quote || peek(1) == quote);)
      at_ += peek() == quote || (escapes && peek() == '\\') ? 2 : characters_.sizeAt(sql_, at_);
    broken_ = broken_ || at_ >= sql_.size();
    at_ = std::min(at_ + 1, sql_.size());
    return isString ? TokenKind::String : TokenKind::Name;
  }

  TokenKind scanVariable() {
    const bool isSystem = peek(1) == '@';
    at_ += isSystem ? 2 : 1;
    if (peek() == '\'' || peek() == '"' || peek() == '`') {
      scanQuoted();
    } else {
      for (skipName(); peek() == '.'; skipName()) ++at_;
    }
    return isSystem ? TokenKind::SystemVariable : TokenKind::UserVariable;
  }

  /// False, with nothing taken, for a name that starts with digits.
  bool scanNumber() {
    const size_t start = at_;
    const auto skipAll = [&](std::string_view letters) {
      at_ = std::min(sql_.find_first_not_of(letters, at_), sql_.size());
    };
    constexpr std::string_view kDigits = "0123456789";
    bool mayTouchWord = false;
    if (comes("0x") || comes("0b")) {
      at_ += 2;
      skipAll("0123456789abcdefABCDEF");
    } else {
      skipAll(kDigits);
      mayTouchWord = peek() == '.';
      at_ += mayTouchWord ? 1 : 0;
      skipAll(kDigits);
      const size_t sign = peek(1) == '+' || peek(1) == '-' ? 1 : 0;
      if ((peek() == 'e' || peek() == 'E') && isDigit(peek(1 + sign))) {
        mayTouchWord = true;
        at_ += 1 + sign;
        skipAll(kDigits);
      }
    }
    if (!mayTouchWord && isNameLetter(peek())) at_ = start;
    return at_ != start;
  }

  std::string_view sql_;
  const Session& session_;
  Characters characters_;
  int version_;
  size_t at_ = 0;
  bool inRunComment_ = false;
  bool broken_ = false;
  std::vector<Token> tokens_;
};

void appendEscaped(std::string& text, char letter) {
  const size_t found = std::string_view("0bnrtZ").find(letter);
  if (letter == '%' || letter == '_') text += '\\';
  text += found == std::string_view::npos ? letter : "\0\b\n\r\t\x1A"[found];
}

}  // namespace

bool Token::is(std::string_view word) const {
  return (kind == TokenKind::Word || kind == TokenKind::Symbol) && text.size() == word.size() &&
         Scanner(text).take(word);
}

bool Token::isOneOf(std::string_view words) const {
  if (kind != TokenKind::Word && kind != TokenKind::Symbol) return false;
  for (size_t at = 0; at < words.size();) {
    const size_t end = std::min(words.find(' ', at), words.size());
    if (is(words.substr(at, end - at))) return true;
    at = end + 1;
  }
  return false;
}

std::optional<std::vector<Token>> tokenize(std::string_view sql, const Session& session,
                                           std::string_view charset, int serverVersion) {
  return Lexer(sql, session, charset, serverVersion).run();
}

std::string unquote(const Token& token, const Session& session, std::string_view charset) {
  if (token.text.empty() || isNameLetter(token.text[0])) return std::string(token.text);
  const Characters characters(charset);
  const bool escapes = token.kind == TokenKind::String && !session.has(SqlMode::NoBackslashEscapes);
  std::string text;
  for (size_t at = 1; at + 1 < token.text.size();) {
    const size_t size = characters.sizeAt(token.text, at);
    const bool isEscape = escapes && token.text[at] == '\\';
    isEscape ? appendEscaped(text, token.text[at + 1]) : void(text += token.text.substr(at, size));
    at += isEscape || token.text[at] == token.text.back() ? 2 : size;
  }
  return text;
}

}  // namespace waybill::mariadb
