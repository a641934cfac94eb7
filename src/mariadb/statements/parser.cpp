#include "mariadb/statements/parser.h"

#include <algorithm>
#include <utility>

#include "core/scanner.h"
#include "core/unicode.h"

namespace waybill::mariadb {

bool sameName(std::string_view one, std::string_view other) {
  if (!isAscii(one) || !isAscii(other)) return lowerCase(one) == lowerCase(other);
  return std::ranges::equal(one, other, [](char a, char b) { return std::tolower(a) == std::tolower(b); });
}

std::string Reading::utf8Of(const Token& token) const {
  std::string text = unquote(token, session, charset);
  if (isAscii(text) || ((charset.starts_with("utf8") || charset == "binary") && isUtf8(text))) return text;
  std::optional<std::string> converted = charset == "binary" ? std::nullopt : catalog.toUtf8(charset, text);
  if (!converted) throw Unproven{"has text that is not of its character set"};
  return std::move(*converted);
}

std::string Reading::keyOf(const TableName& table) const {
  const std::string key = table.schema + '\0' + table.name;
  return catalog.traits().foldsTableNames ? foldCase(key) : key;
}

const Token& Parser::peek(size_t ahead) const {
  static constexpr Token kEnd;
  return at_ + ahead < tokens_.size() ? tokens_[at_ + ahead] : kEnd;
}

const Token& Parser::next() {
  if (atEnd()) throw Unproven{};
  return tokens_[at_++];
}

bool Parser::take(std::string_view phrase) {
  size_t count = 0;
  for (size_t at = 0; at < phrase.size(); ++count) {
    const size_t end = std::min(phrase.find(' ', at), phrase.size());
    if (!peek(count).is(phrase.substr(at, end - at))) return false;
    at = end + 1;
  }
  at_ += count;
  return true;
}

bool Parser::takeOneOf(std::string_view words) {
  const bool comes = peek().isOneOf(words);
  at_ += comes ? 1 : 0;
  return comes;
}

void Parser::expect(std::string_view phrase) {
  if (!take(phrase)) throw Unproven{};
}

void Parser::expectEnd() const {
  if (!atEnd()) throw Unproven{};
}

std::string Parser::name() {
  if (!peek().isName()) throw Unproven{};
  return reading_->utf8Of(next());
}

std::string Parser::label() {
  return lowerCase(peek().kind == Token::Kind::String ? reading_->utf8Of(next()) : name());
}

TableName Parser::table() {
  TableName table{reading_->database, peek().is(".") ? reading_->database : name()};
  if (peek().is(".") && peek(1).isName()) {
    next();
    table.schema = std::exchange(table.name, name());
  }
  return reading_->catalog.traits().foldsTableNames
             ? TableName{lowerCase(table.schema), lowerCase(table.name)}
             : table;
}

uint32_t Parser::number() {
  Scanner digits(next().text);
  const int64_t value = digits.digits(1, 9);
  if (value < 0 || !digits.done()) throw Unproven{};
  return value;
}

void Parser::skip() {
  int depth = 0;
  do {
    const Token& token = next();
    depth += token.is("(") ? 1 : token.is(")") ? -1 : 0;
  } while (depth > 0);
}

void Parser::skipWait() {
  if (take("WAIT")) next();
  take("NOWAIT");
}

}  // namespace waybill::mariadb
