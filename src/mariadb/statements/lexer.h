#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "mariadb/statements/session.h"

namespace waybill::mariadb {

struct Token {
  enum class Kind : uint8_t {
    End,
    Word,  ///< A keyword or a name.
    Name,  ///< Quoted, or next to a dot, and so no keyword.
    String,
    Number,
    UserVariable,
    SystemVariable,
    Symbol,  ///< One character.
  };

  std::string_view text;  ///< As written.
  Kind kind = Kind::End;
  bool followsSpace = false;  ///< Or a comment.

  /// Whether it is that symbol, or that keyword, which is given in upper case.
  bool is(std::string_view word) const;
  /// As `is`, for words with a space between them.
  bool isOneOf(std::string_view words) const;
  bool isName() const { return kind == Kind::Word || kind == Kind::Name; }
};

/// Splits a statement as a server of that version did in that session, whose client wrote in `charset`.
/// Comments are left out, but not the content of those that the server ran. Nothing if a quote or a comment
/// does not end.
std::optional<std::vector<Token>> tokenize(std::string_view sql, const Session& session,
                                           std::string_view charset, int serverVersion);

/// What a name or a string stands for, still in the client's character set.
std::string unquote(const Token& token, const Session& session, std::string_view charset);

}  // namespace waybill::mariadb
