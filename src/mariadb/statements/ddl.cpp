#include "mariadb/statements/ddl.h"

#include "core/unicode.h"

namespace waybill::mariadb {
namespace {

using Kind = Ddl::Kind;

constexpr std::string_view kOtherObjects = "PROCEDURE FUNCTION AGGREGATE PACKAGE EVENT USER ROLE SERVER";
constexpr std::string_view kHarmlessSettings =
    "MAX_STATEMENT_TIME LOCK_WAIT_TIMEOUT INNODB_LOCK_WAIT_TIMEOUT FOREIGN_KEY_CHECKS UNIQUE_CHECKS "
    "ALTER_ALGORITHM BINLOG_FORMAT";

void takeTables(Parser& parser, Ddl& ddl) {
  parser.take("IF EXISTS");
  do {
    ddl.tables.push_back(parser.table());
  } while (parser.take(","));
}

std::string takeDatabase(Parser& parser) {
  const std::string name = parser.name();
  return parser.reading().catalog.traits().foldsTableNames ? lowerCase(name) : name;
}

/// Takes what may stand before VIEW, TRIGGER or a routine.
void skipPreamble(Parser& parser) {
  if (!parser.peek().isOneOf("ALGORITHM DEFINER SQL")) return;
  while (parser.take("DEFINER =") || parser.take("ALGORITHM =") || parser.take("SQL SECURITY")) {
    parser.next();
    if (parser.peek().kind == Token::Kind::UserVariable) parser.next();
    parser.take("( )");
  }
}

/// Takes everything up to the first ON, and the table after it.
TableName takeTableAfterOn(Parser& parser) {
  while (!parser.take("ON")) parser.next();
  return parser.table();
}

Kind takeCreate(Parser& parser, Ddl& ddl) {
  Parser index = parser;
  ddl.replaces = parser.take("OR REPLACE");
  skipPreamble(parser);
  ddl.isTemporary = parser.take("TEMPORARY");
  if (parser.takeOneOf(kOtherObjects)) return Kind::Nothing;
  if (parser.takeOneOf("INDEX UNIQUE FULLTEXT SPATIAL")) {
    ddl.tables = {takeTableAfterOn(parser)};
    parser = index;
    return Kind::CreateIndex;
  }
  const Token& object = parser.next();
  ddl.isConditional = parser.take("IF NOT EXISTS");
  if (object.isOneOf("DATABASE SCHEMA")) {
    ddl.database = takeDatabase(parser);
    return ddl.replaces ? Kind::DropDatabase : Kind::AlterDatabase;
  }
  if (!object.isOneOf("TABLE VIEW SEQUENCE TRIGGER")) return Kind::Unknown;
  ddl.tables = {parser.table()};
  if (!object.is("TRIGGER")) return object.is("TABLE") ? Kind::CreateTable : Kind::RedefineOther;
  // A table without a database is in that of its trigger.
  ddl.database = ddl.tables[0].schema;
  ddl.tables = {{ddl.database, takeTableAfterOn(parser).name}};
  return Kind::CreateTrigger;
}

void findOtherTables(Parser parser, Ddl& ddl) {
  while (!parser.atEnd()) {
    if (parser.take("TABLE")) {
      ddl.tables.push_back(parser.table());
    } else if (parser.peek().is("RENAME") && !parser.peek(1).isOneOf("COLUMN INDEX KEY")) {
      parser.next();
      parser.takeOneOf("TO AS =");
      ddl.tables.push_back(parser.table());
      ddl.renames = true;
    } else {
      parser.next();
    }
  }
}

Kind takeAlter(Parser& parser, Ddl& ddl) {
  skipPreamble(parser);
  if (parser.takeOneOf(kOtherObjects) || parser.take("SEQUENCE")) return Kind::Nothing;
  if (parser.takeOneOf("DATABASE SCHEMA")) {
    const bool isDefault =
        parser.peek().isOneOf("DEFAULT CHARACTER CHAR COLLATE") ||
        (parser.peek().isOneOf("CHARSET COMMENT") && parser.peek(3).kind == Token::Kind::End);
    ddl.database = isDefault ? parser.reading().database : takeDatabase(parser);
    return Kind::AlterDatabase;
  }
  while (parser.peek().isOneOf("ONLINE IGNORE"))
    ddl.ignoresErrors = parser.next().is("IGNORE") || ddl.ignoresErrors;
  const bool isView = parser.take("VIEW");
  if (!isView) parser.expect("TABLE");
  parser.take("IF EXISTS");
  ddl.tables = {parser.table()};
  if (isView) return Kind::RedefineOther;
  findOtherTables(parser, ddl);
  return Kind::AlterTable;
}

Kind takeDrop(Parser& parser, Ddl& ddl) {
  ddl.isTemporary = parser.take("TEMPORARY");
  if (parser.takeOneOf(kOtherObjects)) return Kind::Nothing;
  const Token& object = parser.next();
  if (object.isOneOf("TABLE TABLES VIEW SEQUENCE")) {
    takeTables(parser, ddl);
    return object.isOneOf("TABLE TABLES") ? Kind::DropTables : Kind::RedefineOther;
  }
  parser.take("IF EXISTS");
  if (object.is("INDEX")) {
    ddl.index = parser.name();
    ddl.tables = {takeTableAfterOn(parser)};
    return Kind::DropIndex;
  }
  if (!object.isOneOf("TRIGGER DATABASE SCHEMA")) return Kind::Unknown;
  ddl.database = object.is("TRIGGER") ? parser.table().schema : takeDatabase(parser);
  return object.is("TRIGGER") ? Kind::DropTrigger : Kind::DropDatabase;
}

Kind takeRename(Parser& parser, Ddl& ddl) {
  if (parser.take("USER")) return Kind::Nothing;
  if (!parser.takeOneOf("TABLE TABLES")) return Kind::Unknown;
  parser.take("IF EXISTS");
  do {
    ddl.tables.push_back(parser.table());
    parser.skipWait();
    parser.expect("TO");
    ddl.tables.push_back(parser.table());
  } while (parser.take(","));
  parser.expectEnd();
  return Kind::Rename;
}

Kind takeTruncate(Parser& parser, Ddl& ddl) {
  parser.take("TABLE");
  ddl.tables = {parser.table()};
  return Kind::Truncate;
}

bool isHousekeeping(const Parser& parser) {
  return parser.peek().isOneOf("GRANT REVOKE FLUSH OPTIMIZE REPAIR INSTALL UNINSTALL") ||
         (parser.peek().is("ANALYZE") && parser.peek(1).isOneOf("TABLE TABLES LOCAL NO_WRITE_TO_BINLOG")) ||
         (parser.peek().is("SET") && parser.peek(1).isOneOf("PASSWORD DEFAULT"));
}

}  // namespace

std::optional<Ddl> takeDdl(Parser& parser) {
  // For a table that needs no logging, the server may log a comment.
  if (parser.atEnd() || isHousekeeping(parser)) return Ddl{};
  if (!parser.peek().isOneOf("CREATE ALTER DROP RENAME TRUNCATE")) return std::nullopt;
  const Token& verb = parser.next();
  const auto takeRest = verb.is("CREATE")   ? takeCreate
                        : verb.is("ALTER")  ? takeAlter
                        : verb.is("DROP")   ? takeDrop
                        : verb.is("RENAME") ? takeRename
                                            : takeTruncate;
  try {
    Ddl ddl;
    ddl.kind = takeRest(parser, ddl);
    return ddl;
  } catch (const Unproven&) {
    return Ddl{Kind::Unknown};
  }
}

bool takeStatementSettings(Parser& parser) {
  bool isHarmless = true;
  while (parser.take("SET STATEMENT")) {
    do {
      isHarmless = parser.next().isOneOf(kHarmlessSettings) && isHarmless;
      while (!parser.peek().isOneOf(", FOR")) parser.skip();
    } while (parser.next().is(","));
  }
  return isHarmless;
}

}  // namespace waybill::mariadb
