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

  std::vector<Piece> pieces;
  /// Statements to run before it, which restore the session that it ran in.
  std::vector<std::string> context;
  std::vector<size_t> written;  ///< Cursors.
  std::vector<size_t> read;
  std::string position;  ///< For messages, which must not quote its values.
};

}  // namespace waybill
