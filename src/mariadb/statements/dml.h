#pragma once

#include <optional>
#include <string>
#include <vector>

#include "mariadb/statements/parser.h"

namespace waybill::mariadb {

/// What a statement that is about rows names and does. Places are those of its tokens.
struct Dml {
  enum class Verb { Insert, Replace, Update, Delete, Load, Select };

  struct Span {
    size_t first = 0;
    size_t end = 0;
  };
  struct Table {
    TableName name;
    Span span;
    std::string alias;
    bool isTarget = false;  ///< It stands where the statement may write to it.
  };
  /// A table, or its alias, as it stands before a column or among the targets of a DELETE.
  struct Qualifier {
    std::string schema;  ///< Empty if it names none.
    std::string name;
    Span span;
  };
  struct Assignment {
    std::optional<Qualifier> table;
    std::string column;
  };

  Verb verb = Verb::Select;
  std::vector<Table> tables;
  std::vector<std::string> aliases;  ///< Those of derived tables too.
  std::vector<Qualifier> qualifiers;
  std::vector<Qualifier> deleted;       ///< Of a DELETE that lists them.
  std::vector<Assignment> assignments;  ///< Of an UPDATE.
  std::vector<std::string> inserted;    ///< The columns that an INSERT lists.
  std::vector<Span> indexHints;
  std::vector<Span> databaseCalls;

  /// The plain columns that the outermost ORDER BY starts with, if a LIMIT follows.
  std::optional<std::vector<std::string>> limitOrder;
  std::vector<std::string> aggregated;        ///< The columns under SUM, AVG, MIN and MAX.
  std::vector<std::string> besideAggregates;  ///< Any other word in their select lists.

  bool ignoresErrors = false;
  bool updatesDuplicates = false;
  bool selects = false;
  bool joinsTargets = false;
  bool usesDefault = false;
  bool usesRandom = false;
  bool usesConnectionId = false;

  std::string routine;    ///< The first that it may call.
  std::string objection;  ///< Why it need not do the same again, whatever its tables. Continues "it".
};

/// Throws Unproven for a statement of another kind.
Dml takeDml(Parser& parser);

/// For the rest of a CREATE TABLE. Nothing if no query fills the table.
std::optional<Dml> findQuery(Parser parser);

}  // namespace waybill::mariadb
