#pragma once

#include <optional>
#include <string>
#include <vector>

namespace waybill {

/// A statement that the log holds instead of its rows. Only the source's kind of database can replay it.
struct Statement {
  struct Piece {
    std::string text;
    std::optional<size_t> cursor;  ///< The table whose name in the target follows the text.
  };

  struct Setting {
    std::string name;   ///< Of a session's variable.
    std::string value;  ///< In SQL.
  };
  /// A query of one value, which must be the same in the target as in the source.
  struct Premise {
    std::string query;
    std::string answer;
    std::string otherwise;  ///< What is wrong if it is not.
  };

  std::vector<Piece> pieces;
  bool isUtf8 = true;                ///< Otherwise only names in ASCII can stand between its pieces.
  std::vector<std::string> aliases;  ///< The names that it gives to tables, folded.
  std::vector<Setting> settings;     ///< Those of the session that it ran in.
  std::vector<std::string> inputs;   ///< Assignments that hold for it alone, such as of its time.
  std::vector<Premise> premises;
  std::vector<size_t> written;  ///< Cursors.
  std::vector<size_t> read;
  std::string position;  ///< For messages, which must not quote its values.
};

}  // namespace waybill
