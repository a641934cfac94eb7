#pragma once

#include <span>
#include <string>
#include <string_view>

#include "core/table_name.h"
#include "mariadb/charset.h"
#include "mariadb/statements/lexer.h"
#include "mariadb/statements/source_catalog.h"

namespace waybill::mariadb {

/// Thrown where the effect of a statement is not certain. `reason` continues "it", and quotes no value.
struct Unproven {
  std::string reason = "has syntax that waybill does not know";
};

/// What the text of one statement is read with.
struct Reading {
  SourceCatalog& catalog;
  Session session;
  std::string database;  ///< The default.
  std::string charset;   ///< Of the text.

  /// Throws Unproven if the text is not of the character set.
  std::string utf8Of(const Token& token) const;
  /// Equal for the names of one table.
  std::string keyOf(const TableName& table) const;
};

/// For the names of columns and indexes.
bool sameName(std::string_view one, std::string_view other);

/// Takes tokens off a statement. Whatever must come next and does not is Unproven.
class Parser {
 public:
  Parser(std::span<const Token> tokens, const Reading& reading) : tokens_(tokens), reading_(&reading) {}

  const Reading& reading() const { return *reading_; }
  size_t position() const { return at_; }
  bool atEnd() const { return at_ >= tokens_.size(); }
  const Token& peek(size_t ahead = 0) const;
  const Token& next();

  /// Takes those keywords and symbols, which have a space between them, if all come next.
  bool take(std::string_view phrase);
  bool takeOneOf(std::string_view words);
  void expect(std::string_view phrase);
  void expectEnd() const;

  std::string name();
  /// Of a character set, a collation or an engine, which may be a string. In lower case.
  std::string label();
  /// With its database, in lower case if the server folds names.
  TableName table();
  uint32_t number();
  /// Takes a token, or parentheses with all that is between them.
  void skip();
  /// Takes `WAIT n` or `NOWAIT`, if it comes.
  void skipWait();

 private:
  std::span<const Token> tokens_;
  const Reading* reading_;
  size_t at_ = 0;
};

}  // namespace waybill::mariadb
