#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace waybill::mssql {

/// The SQL around `SELECT columns` that reads a table, a view or a query.
struct Relation {
  std::string before;  ///< Common table expressions, which cannot stand in a subquery.
  std::string from;
  std::string after;  ///< An OPTION clause, which cannot either.

  /// `rest` follows the table: hints and a WHERE clause.
  std::string select(std::string_view columns, std::string_view rest = "") const;
};

/// Makes one SELECT a subquery. Drops final semicolons, and an ORDER BY that selects no rows.
/// Throws ErrorKind::Usage for any other text.
Relation relationOfQuery(std::string_view query);

/// A word, a quoted name, a literal or a sign.
struct Token {
  std::string text;  ///< In lower case.
  size_t at;
  size_t end;
  int depth;  ///< How many parentheses are open after it.
};

/// Leaves out comments.
std::vector<Token> tokensOf(std::string_view sql);

/// The texts of the tokens.
std::vector<std::string> wordsOf(std::string_view sql);

/// Whether `sql` has a hint that overrules the isolation level, so that it may miss or double rows.
bool hasLooseHint(std::string_view sql);

}  // namespace waybill::mssql
