#pragma once

#include <optional>
#include <string>
#include <vector>

#include "mariadb/statements/parser.h"

namespace waybill::mariadb {

/// Which objects a statement that is not about rows concerns, and how.
struct Ddl {
  enum class Kind {
    Nothing,
    CreateTable,  ///< The parser stands after the name.
    AlterTable,   ///< Likewise. Further tables are those that it names for renames and partitions.
    CreateIndex,  ///< The parser stands after CREATE.
    DropIndex,    ///< Of `index`.
    Truncate,
    DropTables,
    Rename,         ///< Each old name is followed by its new one.
    RedefineOther,  ///< Views or sequences are created, changed or dropped.
    CreateTrigger,  ///< On the table.
    DropTrigger,    ///< In the database.
    AlterDatabase,  ///< Or create.
    DropDatabase,   ///< Or replace.
    Unknown,        ///< It starts as DDL does.
  };

  Kind kind = Kind::Nothing;
  std::vector<TableName> tables;
  std::string database;
  std::string index;
  bool isTemporary = false;
  bool replaces = false;       ///< OR REPLACE.
  bool isConditional = false;  ///< IF NOT EXISTS.
  bool ignoresErrors = false;
  bool renames = false;  ///< An ALTER TABLE gives its table the last of the names.
};

/// Nothing, with the parser unmoved, for any other statement.
std::optional<Ddl> takeDdl(Parser& parser);

/// Takes a `SET STATEMENT ... FOR`, if it comes. False if that may change what the statement does.
bool takeStatementSettings(Parser& parser);

}  // namespace waybill::mariadb
