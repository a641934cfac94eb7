#include "mssql/refresh/model_proof_text.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <optional>
#include <utility>

#include "core/error.h"
#include "core/unicode.h"
#include "mssql/query_text.h"

namespace waybill::mssql {
namespace {

/// `words` has a space before and after each.
bool isAmong(std::string_view word, std::string_view words) {
  return !word.empty() && words.find(fmt::format(" {} ", word)) != std::string_view::npos;
}

// All are reserved, so that none can be a name.
constexpr std::string_view kStatements =
    " insert update delete merge into exec execute create alter drop truncate declare set use grant deny "
    "revoke "
    "waitfor begin commit rollback save dbcc backup restore kill shutdown print raiserror if while ";
constexpr std::string_view kAfterTables =
    " where having order union except intersect option declare set return ; ";
constexpr std::string_view kOutside = " openquery openrowset opendatasource openxml ";

constexpr std::string_view kPureRowsets =
    " openjson string_split generate_series regexp_matches regexp_split_to_table ";
constexpr std::string_view kMethods =
    " value query exist nodes modify tostring getancestor getdescendant getlevel getreparentedvalue "
    "isdescendantof makevalid astextzm reduce ";

bool isName(std::string_view word) {
  const auto first = static_cast<unsigned char>(word.empty() ? ' ' : word[0]);
  return std::isalpha(first) != 0 || first >= 0x80 || first == '_' || first == '#' || first == '[' ||
         first == '"';
}

bool isMethod(const std::string& name) {
  const bool isSpatial =
      name.starts_with("ST") && name.size() > 2 && std::isupper(static_cast<unsigned char>(name[2])) != 0;
  return isSpatial || isAmong(foldCase(name), kMethods);
}

/// The server splits `1from`, and a word at a Unicode space, where the lexer sees one word.
bool maySplit(std::string_view word) {
  if (word[0] == '\'' || word[0] == '"' || word[0] == '[') return false;
  if (std::isdigit(static_cast<unsigned char>(word[0])) != 0)
    return word.find_first_not_of(word.starts_with("0x") ? "x0123456789abcdef" : "0123456789e") !=
           std::string_view::npos;
  const auto has = [&](std::string_view bytes) { return word.find(bytes) != std::string_view::npos; };
  const bool isMoney = word[0] == '$' && word.find_first_of("0123456789") == 1;
  return (isMoney && maySplit(word.substr(1))) ||
         std::ranges::any_of(std::initializer_list<std::string_view>{"\u0085", "\u00A0", "\u1680", "\xE2\x80",
                                                                     "\u205F", "\u3000", "\uFEFF"},
                             has);
}

class Reader {
 public:
  Reader(std::string_view sql, bool procedural)
      : sql_(sql), tokens_(tokensOf(sql)), procedural_(procedural) {}

  Reading read() {
    checkSpelling();
    while (next_ < tokens_.size()) step();
    return std::move(reading_);
  }

 private:
  /// What is known inside one pair of parentheses.
  struct Level {
    bool isQuery = false;  ///< FROM starts a list of tables, unlike in TRIM(x FROM y).
    bool inTables = false;
    bool inWith = false;
    size_t outerExpressions = 0;
  };

  std::string_view word(size_t i) const {
    return i < tokens_.size() ? std::string_view(tokens_[i].text) : "";
  }

  std::string nameAt(size_t i) const {
    const std::string_view text = sql_.substr(tokens_[i].at, tokens_[i].end - tokens_[i].at);
    if (text[0] != '[' && text[0] != '"') return std::string(text);
    std::string name;
    for (size_t at = 1; at + 1 < text.size(); at += text[at] == text.back() ? 2 : 1) name += text[at];
    return name;
  }

  void object(std::string objection) {
    if (std::ranges::count(reading_.objections, objection) == 0)
      reading_.objections.push_back(std::move(objection));
  }

  void checkSpelling() {
    size_t gap = 0;
    for (size_t i = 0; i <= tokens_.size(); ++i) {
      const bool isEnd = i == tokens_.size();
      const std::string_view space = sql_.substr(gap, (isEnd ? sql_.size() : tokens_[i].at) - gap);
      for (size_t at = space.find('\r', space.find("--")); at < space.size() - 1 && !space.empty();
           at = space.find('\r', at + 1)) {
        if (space[at + 1] != '\n' && space[at + 1] != '\r')
          object(
              "has a carriage return alone after a -- comment, which may or may not end it; use LF or CRLF");
      }
      if (isEnd) break;
      if (maySplit(word(i)))
        object(fmt::format("has {}, which may be more than one word; put a plain space in it",
                           quoteForMessage(word(i))));
      gap = tokens_[i].end;
    }
  }

  /// Whether `name [(columns)] AS (` starts here.
  bool startsExpression(size_t i) const {
    if (!isName(word(i++))) return false;
    if (word(i) == "(") {
      while (isName(word(i + 1)) || word(i + 1) == ",") ++i;
      i += 2;
    }
    return word(i) == "as" && word(i + 1) == "(";
  }

  void step() {
    const size_t i = next_++;
    const bool isTable = std::exchange(tableFollows_, false);
    checkReach(i);
    if (readStructure(i, isTable)) return;
    if (isName(word(i)) || (isTable && word(i) == ".")) {
      readName(i, isTable);
    } else if (isTable && word(i) == "{") {
      object("has an ODBC escape in its FROM clause; write the join in T-SQL");
    }
  }

  void checkReach(size_t i) {
    if (isAmong(word(i), kOutside))
      object(
          fmt::format("uses {}, whose rows waybill cannot trace; load them into a table first", nameAt(i)));
    if (procedural_ && isAmong(word(i), " exec execute ") && word(i + 1) != "as")
      object("executes a procedure, which waybill cannot trace; remove that");
    if (word(i) == "next" && word(i + 1) == "value" && word(i + 2) == "for")
      object("draws from a sequence, which is a write; compute the value from the row");
    if (word(i) == ":" && word(i + 1) == ":" && !isAmong(word(i - 1), " hierarchyid geometry geography "))
      object("uses ::, which calls CLR code that waybill cannot trace; remove that, or use CAST");
  }

  /// False if the token is no part of the query's structure.
  bool readStructure(size_t i, bool isTable) {
    const std::string_view token = word(i);
    Level& level = levels_.back();
    if (token == "(") {
      levels_.push_back({.inTables = isTable, .outerExpressions = expressions_.size()});
      tableFollows_ = isTable;
    } else if (token == ")" && levels_.size() > 1) {
      expressions_.resize(level.outerExpressions);
      levels_.pop_back();
    } else if (token == "select" || token == "values") {
      level = {.isQuery = true, .outerExpressions = level.outerExpressions};
    } else if (token == "with" || (token == "," && level.inWith)) {
      if (startsExpression(i + 1)) expressions_.push_back(nameAt(next_++));
      level.inWith = level.inWith || next_ > i + 1 || word(i + 1) == "xmlnamespaces";
    } else if (token == "from") {
      level.inWith = false;
      if (level.isQuery && word(i - 1) != "distinct") tableFollows_ = level.inTables = true;
    } else if (token == "join" || (token == "apply" && isAmong(word(i - 1), " cross outer "))) {
      tableFollows_ = true;
    } else if (token == ",") {
      tableFollows_ = level.inTables;
    } else if (isAmong(token, kAfterTables) || (token == "group" && word(i + 1) == "by") ||
               (token == "for" && isAmong(word(i + 1), " xml json browse ")) ||
               (token == "window" && startsExpression(i + 1))) {
      level.inTables = false;
    } else {
      return isAmong(token, " view function ");
    }
    return true;
  }

  void readName(size_t first, bool isTable) {
    std::vector<std::string> parts(1);
    size_t i = first;
    for (; word(i) == "." || (isName(word(i)) && (i == first || word(i - 1) == ".")); ++i) {
      if (word(i) == ".") {
        parts.emplace_back();
      } else {
        parts.back() = nameAt(i);
      }
    }
    next_ = i;
    const bool isCalled = word(i) == "(";
    // A module's definition keeps the name that it had before it was renamed.
    if ((!isTable && !isCalled) || isAmong(word(first - 1), " view function ")) return;
    if (parts.size() == 1 && isCalled &&
        (isAmong(word(first), kPureRowsets) || isAmong(word(first), kOutside)))
      return;

    const auto part = [&](size_t back) { return back < parts.size() ? parts[parts.size() - 1 - back] : ""; };
    Reference reference{Reference::Kind::Certain, part(2), {part(1), part(0)}};
    if (parts.size() > 1 && isCalled && isMethod(part(0))) {
      reference.kind = Reference::Kind::Possible;
    } else if (parts.size() == 1 && !isTable) {
      reference.kind = Reference::Kind::BareCall;
    } else if (parts.size() == 1) {
      // Only in a single statement is it certain how far a common table expression reaches.
      if (!procedural_ && !isCalled && std::ranges::count(expressions_, part(0)) > 0) return;
      const auto resembles = [&](const std::string& name) { return foldCase(name) == foldCase(part(0)); };
      if (std::ranges::any_of(expressions_, resembles)) reference.kind = Reference::Kind::Possible;
    }
    if (part(3).empty()) {
      reading_.references.push_back(std::move(reference));
    } else if (reference.kind == Reference::Kind::Certain) {
      object(fmt::format(
          "reads {} on the linked server {}, which waybill cannot trace; load it into a table first",
          reference.describe(), part(3)));
    }
  }

  std::string_view sql_;
  std::vector<Token> tokens_;
  bool procedural_;
  size_t next_ = 0;
  bool tableFollows_ = false;
  std::vector<Level> levels_{{.isQuery = true}};
  std::vector<std::string> expressions_;  ///< The common table expressions in reach.
  Reading reading_;
};

std::optional<std::string> objectToForm(std::string_view sql) {
  constexpr std::string_view kRule = "make it one SELECT, which may start with WITH";
  const std::vector<Token> tokens = tokensOf(sql);
  bool selects = false;
  for (size_t i = 0; i < tokens.size(); ++i) {
    const Token& token = tokens[i];
    const std::string_view written = sql.substr(token.at, token.end - token.at);
    const bool isJoinHint = token.text == "merge" && i + 1 < tokens.size() && tokens[i + 1].text == "join";
    // Hints such as USE HINT follow, and `relationOfQuery` allows nothing after them.
    if (token.text == "option" && token.depth == 0) break;
    if (isAmong(token.text, kStatements) && !isJoinHint)
      return fmt::format("is not one read-only query, as it has {}; {}", written, kRule);
    if (token.text != "select" || token.depth > 0) continue;
    if (std::exchange(selects, true) && !isAmong(tokens[i - 1].text, " union all except intersect "))
      return fmt::format("has more than one statement; {}", kRule);
  }
  try {
    relationOfQuery(sql);
  } catch (const Error&) {
    return fmt::format("is not one read-only query; {}", kRule);
  }
  return std::nullopt;
}

}  // namespace

std::string Reference::describe() const {
  return database.empty() ? name.describe() : fmt::format("{}.{}.{}", database, name.schema, name.name);
}

Reading readDefinition(std::string_view sql, bool procedural) {
  return Reader(sql, procedural).read();
}

Reading readModel(std::string_view sql) {
  Reading reading = readDefinition(sql, false);
  if (auto objection = objectToForm(sql)) reading.objections.insert(reading.objections.begin(), *objection);
  return reading;
}

}  // namespace waybill::mssql
