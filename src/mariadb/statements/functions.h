#pragma once

#include <string_view>

namespace waybill::mariadb {

/// What a word that stands before a parenthesis is.
enum class Call {
  Repeatable,  ///< A keyword, or a function of its arguments and of what the log holds.
  Aggregate,   ///< Repeatable over exact numbers and times.
  Random,      ///< Repeatable if rows come in one order.
  Connection,  ///< The connection's id.
  Database,    ///< The default one.
  Unsafe,      ///< Changes no table, but need not give the same again.
  Routine,     ///< Not one of the server's, as far as we know.
};

/// `isSpaced` if a space that the server does not ignore comes before the parenthesis.
Call classifyCall(std::string_view word, bool isSpaced);

}  // namespace waybill::mariadb
