#include "mariadb/statements/dml.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "core/unicode.h"
#include "mariadb/statements/functions.h"

namespace waybill::mariadb {
namespace {

using Verb = Dml::Verb;

/// The server runs none deeper than 64.
constexpr size_t kMostNestedQueries = 256;

// All of these are reserved, so none can be an alias or a column.
constexpr std::string_view kEndsTables =
    "WHERE GROUP HAVING ORDER LIMIT FETCH UNION EXCEPT INTERSECT SET INTO PROCEDURE RETURNING";
constexpr std::string_view kFollowsTable =
    "ON USING JOIN STRAIGHT_JOIN INNER CROSS LEFT RIGHT NATURAL USE FORCE IGNORE FOR LOCK WITH OFFSET";

/// Goes through the tokens once. It knows the grammar only as far as that tells where tables stand.
class Walker {
 public:
  explicit Walker(Parser& parser) : parser_(parser) {}

  Dml walk(bool isQuery) {
    if (!isQuery) takeHead();
    while (!parser_.atEnd()) step();
    for (; !levels_.empty(); levels_.pop_back()) endSelect();
    if (hasAggregates_ && hasDerivedTables_) object("aggregates the rows of a subquery");
    return std::move(dml_);
  }

 private:
  /// The statement, or a pair of parentheses.
  struct Level {
    bool listsTables = false;
    bool expectsTable = false;
    bool areTargets = false;
    bool isTable = false;  ///< It stands for one, so an alias may follow.
    bool selects = false;
    bool listsValues = false;  ///< Between SELECT and FROM.
    bool assigns = false;
    bool aggregates = false;
    std::vector<std::string> words;  ///< Of its select list.
  };

  Level& level() { return levels_.back(); }

  void object(std::string reason) {
    if (dml_.objection.empty()) dml_.objection = std::move(reason);
  }

  void beginTables(bool areTargets) {
    level().listsTables = level().expectsTable = true;
    level().areTargets = areTargets;
  }

  void takeHead() {
    if (parser_.take("ANALYZE") && parser_.take("FORMAT =")) parser_.next();
    if (parser_.peek().isOneOf("SELECT DO")) return;
    const Token& verb = parser_.next();
    if (verb.is("LOAD")) {
      while (!parser_.take("INTO TABLE")) parser_.next();
      object("loads a file");
    }
    while (parser_.peek().isOneOf("LOW_PRIORITY HIGH_PRIORITY DELAYED IGNORE") ||
           (verb.is("DELETE") && parser_.peek().is("QUICK")))
      dml_.ignoresErrors = parser_.next().is("IGNORE") || dml_.ignoresErrors;
    if (verb.isOneOf("INSERT REPLACE LOAD")) {
      dml_.verb = verb.is("INSERT") ? Verb::Insert : verb.is("LOAD") ? Verb::Load : Verb::Replace;
      takeInsertHead();
    } else if (verb.is("UPDATE")) {
      dml_.verb = Verb::Update;
      beginTables(true);
    } else if (verb.is("DELETE")) {
      dml_.verb = Verb::Delete;
      takeDeleteHead();
    } else {
      throw Unproven{};
    }
  }

  void takeInsertHead() {
    parser_.take("INTO");
    takeTableName(true);
    if (!parser_.peek().is("(") || parser_.peek(1).isOneOf("SELECT WITH VALUES (")) return;
    parser_.next();
    while (!parser_.take(")")) {
      if (parser_.peek().isName()) {
        dml_.inserted.push_back(takePath().column);
      } else {
        parser_.next();
      }
    }
  }

  void takeDeleteHead() {
    Parser list = parser_;
    const bool startsWithFrom = list.take("FROM");
    std::vector<Dml::Qualifier> targets;
    do {
      Dml::Qualifier& target = targets.emplace_back(Dml::Qualifier{.span = {list.position()}});
      target.name = list.name();
      if (list.peek(1).isName() && list.take(".")) target.schema = std::exchange(target.name, list.name());
      target.span.end = list.position();
      list.take(". *");
    } while (list.take(","));
    if (list.take(startsWithFrom ? "USING" : "FROM")) {
      parser_ = list;
      dml_.qualifiers = dml_.deleted = targets;
    } else {
      parser_.expect("FROM");
    }
    beginTables(true);
  }

  void takeTableName(bool isTarget) {
    const size_t first = parser_.position();
    const TableName name = parser_.table();
    dml_.tables.push_back({name, {first, parser_.position()}, "", isTarget});
    if (!parser_.take("PARTITION")) return;
    object("names partitions");
    parser_.skip();
  }

  std::string takeAlias() {
    const Token& token = parser_.peek();
    if (!parser_.take("AS") &&
        (!token.isName() || token.isOneOf(kEndsTables) || token.isOneOf(kFollowsTable)))
      return "";
    return dml_.aliases.emplace_back(parser_.name());
  }

  void takeTable() {
    level().expectsTable = false;
    if (parser_.take("DUAL")) return;
    if (parser_.peek(1).is("(")) return object("reads from a function");
    takeTableName(level().areTargets);
    dml_.tables.back().alias = takeAlias();
    while (parser_.peek().isOneOf("USE FORCE IGNORE") && parser_.peek(1).isOneOf("INDEX KEY")) {
      const size_t first = parser_.position();
      while (!parser_.peek().is("(")) parser_.next();
      parser_.skip();
      dml_.indexHints.push_back({first, parser_.position()});
    }
  }

  /// A column with whatever stands before it, or the name of a routine with its database.
  Dml::Assignment takePath() {
    const size_t first = parser_.position();
    Dml::Assignment path{.column = parser_.name()};
    while (parser_.peek().is(".")) {
      path.table = {path.table ? path.table->name : "", path.column, {first, parser_.position()}};
      parser_.next();
      path.column = parser_.take("*") ? "*" : parser_.name();
    }
    if (path.table) dml_.qualifiers.push_back(*path.table);
    return path;
  }

  void step() {
    const Token& token = parser_.peek();
    if (token.is("(")) return open();
    if (token.is(")")) return close();
    if (level().expectsTable && !token.isOneOf("SELECT WITH VALUES")) return takeTable();
    if (token.kind == Token::Kind::Word && takeKeyword(token)) return;
    if (token.isName()) return takeWord();
    if (token.kind == Token::Kind::SystemVariable) object("reads a system variable");
    if (token.is(":")) object("assigns to a variable");
    if (token.is(";")) throw Unproven{};
    if (token.is("*")) noteSelected("*");
    parser_.next();
    if (!token.is(",")) return;
    if (level().listsTables) expectJoined();
    if (level().assigns) dml_.assignments.push_back(takePath());
  }

  void expectJoined() {
    level().expectsTable = true;
    dml_.joinsTargets = dml_.joinsTargets || level().areTargets;
  }

  void open() {
    parser_.next();
    const bool isTable = std::exchange(level().expectsTable, false);
    levels_.push_back({isTable, isTable, isTable && level().areTargets, isTable});
  }

  void close() {
    parser_.next();
    if (levels_.size() == 1) return;
    endSelect();
    const bool isTable = level().isTable;
    levels_.pop_back();
    if (!queries_.empty() && queries_.back() == levels_.size()) queries_.pop_back();
    if (isTable) takeAlias();
  }

  void beginSelect() {
    endSelect();
    dml_.selects = level().selects = level().listsValues = true;
    level().listsTables = false;
    if (queries_.empty() || queries_.back() != levels_.size() - 1) queries_.push_back(levels_.size() - 1);
    if (queries_.size() > kMostNestedQueries)
      throw Unproven{fmt::format("nests more than {} queries", kMostNestedQueries)};
  }

  void endSelect() {
    if (std::exchange(level().aggregates, false))
      dml_.besideAggregates.insert(dml_.besideAggregates.end(), level().words.begin(), level().words.end());
    level().words.clear();
  }

  /// A subquery may name the columns of any query around it.
  void noteSelected(const std::string& word) {
    for (const size_t query : queries_) {
      Level& outer = levels_[query];
      if (outer.listsValues && (word != "*" || &outer == &level())) outer.words.push_back(word);
    }
  }

  bool takeKeyword(const Token& word) {
    if (word.isOneOf("SELECT WITH VALUES") && level().expectsTable) {
      hasDerivedTables_ = true;
      level() = {.isTable = level().isTable};
    }
    if (parser_.take("ON DUPLICATE KEY UPDATE")) {
      level().listsTables = level().listsValues = false;
      return dml_.updatesDuplicates = true;
    }
    if (parser_.take("FOR SYSTEM_TIME") || parser_.take("FOR PORTION") || parser_.take("VALUE FOR") ||
        word.isOneOf("WITH OVER OFFSET CURRENT_USER CURRENT_ROLE ROWNUM"))
      object(fmt::format("uses {}", word.is("FOR")     ? "a period"
                                    : word.is("VALUE") ? "a sequence"
                                                       : word.text));
    if (word.isOneOf("GROUP DISTINCT DISTINCTROW EXCEPT INTERSECT") ||
        (word.is("UNION") && !parser_.peek(1).is("ALL")))
      object(fmt::format("uses {}, which picks any of several rows", word.text));
    if (word.is("DEFAULT")) dml_.usesDefault = true;
    if (&word != &parser_.peek()) return true;

    if (word.is("SELECT")) {
      beginSelect();
    } else if (word.is("FROM") && level().selects) {
      level().listsValues = false;
      beginTables(false);
    } else if (word.isOneOf("JOIN STRAIGHT_JOIN") && level().listsTables) {
      expectJoined();
    } else if (word.isOneOf(kEndsTables)) {
      beginClause();
      return true;
    } else {
      return false;
    }
    parser_.next();
    return true;
  }

  void beginClause() {
    const Token& word = parser_.next();
    const bool isOwn = levels_.size() == 1 && (dml_.verb == Verb::Update || dml_.verb == Verb::Delete);
    level().listsTables = level().listsValues = false;
    level().assigns = isOwn && word.is("SET");
    if (level().assigns) dml_.assignments.push_back(takePath());
    if (word.isOneOf("LIMIT FETCH") && !isOwn) object("has a LIMIT in a query");
    if (word.is("LIMIT") && isOwn) dml_.limitOrder = order_;
    if (!word.is("ORDER") || !isOwn) return;
    parser_.expect("BY");
    for (Parser list = parser_; list.peek().isName();) {
      std::string column = list.name();
      while (list.take(".")) column = list.name();
      list.takeOneOf("ASC DESC");
      if (!list.peek().isOneOf(", LIMIT")) break;
      order_.push_back(column);
      if (!list.take(",")) break;
    }
  }

  void takeWord() {
    const Token& first = parser_.peek();
    const size_t start = parser_.position();
    const Dml::Assignment path = takePath();
    if (!parser_.peek().is("(")) return noteSelected(path.column);
    const bool isSpaced = parser_.peek().followsSpace && !parser_.reading().session.has(SqlMode::IgnoreSpace);
    switch (first.kind == Token::Kind::Word && !path.table ? classifyCall(first.text, isSpaced)
                                                           : Call::Routine) {
      case Call::Repeatable: break;
      case Call::Aggregate: takeAggregate(first.is("COUNT")); break;
      case Call::Random: dml_.usesRandom = true; break;
      case Call::Connection: dml_.usesConnectionId = true; break;
      case Call::Database: dml_.databaseCalls.push_back({start, start + 3}); break;
      case Call::Unsafe: object(fmt::format("calls {}()", lowerCase(first.text))); break;
      case Call::Routine:
        if (dml_.routine.empty()) dml_.routine = path.column;
    }
  }

  void takeAggregate(bool counts) {
    hasAggregates_ = true;
    for (const size_t query : queries_) levels_[query].aggregates = levels_[query].selects;
    if (parser_.take("( * )")) return;
    if (counts && parser_.peek(1).kind == Token::Kind::Number && parser_.peek(2).is(")")) return;
    size_t size = 1;
    while (parser_.peek(size).isName() && parser_.peek(size + 1).is(".")) size += 2;
    if (!parser_.peek(size).isName() || !parser_.peek(size + 1).is(")"))
      return object("aggregates an expression");
    parser_.next();
    const std::string column = takePath().column;
    if (!counts) dml_.aggregated.push_back(column);
    parser_.next();
  }

  Parser& parser_;
  Dml dml_;
  std::vector<Level> levels_{1};
  std::vector<size_t> queries_;  ///< The levels that have a SELECT.
  std::vector<std::string> order_;
  bool hasAggregates_ = false;
  bool hasDerivedTables_ = false;
};

}  // namespace

Dml takeDml(Parser& parser) {
  return Walker(parser).walk(false);
}

std::optional<Dml> findQuery(Parser parser) {
  // A partition has VALUES too, but before a word.
  while (!parser.atEnd() && !parser.peek().is("SELECT") &&
         !(parser.peek().is("VALUES") && parser.peek(1).is("(")))
    parser.next();
  return parser.atEnd() ? std::nullopt : std::optional(Walker(parser).walk(true));
}

}  // namespace waybill::mariadb
