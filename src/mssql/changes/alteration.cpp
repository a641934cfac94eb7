#include "mssql/changes/alteration.h"

#include <span>

#include "mssql/query_text.h"

namespace waybill::mssql::changes {
namespace {

using Words = std::span<const std::string>;

std::string_view wordAt(Words words, size_t at) {
  return at < words.size() ? std::string_view(words[at]) : "";
}

std::string unquoted(std::string_view word) {
  if (word.size() < 2 || (word[0] != '[' && word[0] != '"')) return std::string(word);
  std::string name;
  for (size_t i = 1; i + 1 < word.size(); i += word[i] == word.back() ? 2 : 1) name += word[i];
  return name;
}

/// `words` start with a type's name, and may go on with anything.
std::optional<SqlType> leadingType(Words words) {
  std::string declaration = unquoted(wordAt(words, 0));
  size_t next = 1;
  if (wordAt(words, next) == "(") {
    while (next < words.size() && !declaration.ends_with(')')) declaration += words[next++];
  }
  if (wordAt(words, next) == "varying" || wordAt(words, next) == ".") return std::nullopt;
  if (wordAt(words, next) == "collate" && wordAt(words, next + 1) != "database_default")
    declaration.append(" collate ").append(wordAt(words, next + 1));
  return parseSqlType(declaration, true);
}

}  // namespace

AlterationEffects effectsOf(std::string_view command) {
  const std::vector<std::string> all = wordsOf(command);
  AlterationEffects effects;
  for (Words words = all; !words.empty(); words = words.subspan(1)) {
    const std::string_view second = wordAt(words, 1);
    // A list of constraints may go on with `, COLUMN name`.
    if ((words[0] == "drop" || words[0] == ",") && second == "column") effects.mayDropColumn = true;
    if ((words[0] == "switch" && (second == "to" || second == "partition")) ||
        (words[0] == "truncate" && second == "table"))
      effects.movesRows = true;
    // ADD and DROP set properties, such as a mask.
    if (words[0] == "alter" && second == "column" && words.size() > 3 && words[3] != "add" &&
        words[3] != "drop")
      effects.newTypes.push_back({unquoted(words[2]), leadingType(words.subspan(3))});
  }
  return effects;
}

}  // namespace waybill::mssql::changes
