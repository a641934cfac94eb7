#include "mssql/query_text.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <vector>

#include "core/error.h"
#include "core/unicode.h"

namespace waybill::mssql {
namespace {

bool isInWord(unsigned char byte) {
  return std::isalnum(byte) != 0 || byte >= 0x80 || byte == '_' || byte == '@' || byte == '#' || byte == '$';
}

/// Block comments nest.
size_t endOfComment(std::string_view sql, size_t at) {
  for (int depth = 0; at < sql.size();) {
    const std::string_view pair = sql.substr(at, 2);
    depth += pair == "/*" ? 1 : pair == "*/" ? -1 : 0;
    at += pair == "/*" || pair == "*/" ? 2 : 1;
    if (depth == 0) break;
  }
  return at;
}

size_t endOfQuoted(std::string_view sql, size_t at) {
  const char closing = sql[at] == '[' ? ']' : sql[at];
  do {
    at = std::min(sql.find(closing, at + 1), sql.size() - 1) + 1;
  } while (at < sql.size() && sql[at] == closing);
  return at;
}

}  // namespace

std::vector<Token> tokensOf(std::string_view sql) {
  std::vector<Token> tokens;
  int depth = 0;
  for (size_t at = 0, end = 0; at < sql.size(); at = end) {
    const char first = sql[at];
    end = at + 1;
    if (sql.substr(at, 2) == "--") {
      end = sql.find('\n', at);
    } else if (sql.substr(at, 2) == "/*") {
      end = endOfComment(sql, at);
    } else if (std::isspace(static_cast<unsigned char>(first)) == 0) {
      if (first == '\'' || first == '"' || first == '[') end = endOfQuoted(sql, at);
      while (isInWord(first) && end < sql.size() && isInWord(sql[end])) ++end;
      depth += first == '(' ? 1 : first == ')' ? -1 : 0;
      tokens.push_back({foldCase(sql.substr(at, end - at)), at, end, depth});
    }
  }
  return tokens;
}

std::string Relation::select(std::string_view columns, std::string_view rest) const {
  return fmt::format("{}SELECT {} FROM {}{}{}", before, columns, from, rest, after);
}

Relation relationOfQuery(std::string_view query) {
  std::vector<Token> tokens = tokensOf(query);
  for (; !tokens.empty() && tokens.back().text == ";"; tokens.pop_back())
    query = query.substr(0, tokens.back().at);
  if (!tokens.empty() && tokens.front().text == ";") tokens.erase(tokens.begin());
  const auto find = [&](std::string_view word) {
    const auto found = std::ranges::find_if(
        tokens, [&](const Token& token) { return token.depth == 0 && token.text == word; });
    return found == tokens.end() ? query.size() : found->at;
  };
  const auto has = [&](std::string_view word) { return find(word) < query.size(); };

  const std::string first = tokens.empty() ? "" : tokens.front().text;
  const bool startsWell = first == "select" || first == "(" || (first == "with" && has("select"));
  const auto followsOption = [option = find("option")](const Token& token) {
    return token.at > option && token.depth == 0 && token.text != ")";
  };
  // MERGE may be a join hint. The statement has one of the other words too.
  if (!startsWell || has(";") || std::ranges::any_of(tokens, followsOption) || tokens.back().depth != 0 ||
      std::ranges::any_of(tokens, [](const Token& token) { return token.depth < 0; }) ||
      std::ranges::any_of(std::initializer_list<std::string_view>{"insert", "update", "delete", "into"},
                          has)) {
    throw Error(ErrorKind::Usage, "`source.query` must be one SELECT, which may start with WITH");
  }
  const size_t start = tokens.front().at;
  const size_t body = first == "with" ? find("select") : start;
  const size_t option = std::max(find("option"), body);
  const size_t order = std::clamp(find("order"), body, option);
  const bool pages = std::ranges::any_of(
      tokens, [&](const Token& token) { return token.at > order && token.text == "offset"; });
  const size_t end = has("top") || pages ? option : order;
  // The line break ends a comment.
  return {std::string(query.substr(start, body - start)),
          fmt::format("({}\n) AS query", query.substr(body, end - body)),
          option < query.size() ? fmt::format(" {}\n", query.substr(option)) : ""};
}

std::vector<std::string> wordsOf(std::string_view sql) {
  std::vector<std::string> words;
  for (Token& token : tokensOf(sql)) words.push_back(std::move(token.text));
  return words;
}

bool hasLooseHint(std::string_view sql) {
  return std::ranges::any_of(tokensOf(sql), [](const Token& token) {
    return token.text == "nolock" || token.text == "readuncommitted" || token.text == "readpast" ||
           token.text == "readcommitted" || token.text == "readcommittedlock";
  });
}

}  // namespace waybill::mssql
