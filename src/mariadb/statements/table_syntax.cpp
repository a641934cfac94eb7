#include "mariadb/statements/table_syntax.h"

namespace waybill::mariadb {
namespace {

constexpr std::string_view kOptionsOfNoEffect =
    "COMMENT AUTO_INCREMENT ROW_FORMAT KEY_BLOCK_SIZE STATS_PERSISTENT STATS_AUTO_RECALC STATS_SAMPLE_PAGES "
    "PAGE_COMPRESSED PAGE_COMPRESSION_LEVEL ENCRYPTED ENCRYPTION_KEY_ID MAX_ROWS MIN_ROWS AVG_ROW_LENGTH "
    "PACK_KEYS CHECKSUM DELAY_KEY_WRITE ALGORITHM LOCK";

void skipValue(Parser& parser) {
  parser.take("=");
  parser.next();
}

}  // namespace

void TableSyntax::takeCreation(Parser& parser) {
  parser.expect("(");
  do {
    takeItem(parser, false);
  } while (parser.take(","));
  parser.expect(")");
  while (takeOption(parser)) parser.take(",");
  parser.expectEnd();
}

void TableSyntax::takeAlterations(Parser& parser) {
  parser.skipWait();
  while (!parser.atEnd()) {
    if (!takeOption(parser)) takeAlteration(parser);
    parser.take(",");
  }
}

void TableSyntax::takeIndexCreation(Parser& parser) {
  Key key{.isUnique = parser.take("UNIQUE")};
  key.index.special = parser.takeOneOf("FULLTEXT SPATIAL");
  parser.expect("INDEX");
  key.isConditional = parser.take("IF NOT EXISTS");
  key.index.name = parser.name();
  parser.take("USING BTREE");
  parser.expect("ON");
  parser.table();
  takeKeyParts(parser, std::move(key));
  takeAlterations(parser);
}

void TableSyntax::takeItem(Parser& parser, bool isConditional) {
  if (!takeKey(parser)) takeColumn(parser, parser.name(), "", isConditional);
}

void TableSyntax::takeColumn(Parser& parser, std::string name, std::string replaces, bool isConditional) {
  Column column{ColumnSyntax(std::move(name), parser), std::move(replaces), isConditional};
  const ColumnSyntax& declared = column.declared;
  if (parser.take("FIRST")) {
    column.after = "";
  } else if (parser.take("AFTER")) {
    column.after = parser.name();
  }
  if (declared.primary || declared.unique) {
    if (isConditional) throw Unproven{};
    keys.push_back(
        {{.name = declared.primary ? "PRIMARY" : "", .columns = {declared.name}, .prefixes = {0}}, true});
  }
  constrains = constrains || declared.checked || declared.type == "json";
  columns.push_back(std::move(column));
}

bool TableSyntax::takeKey(Parser& parser) {
  if (!parser.peek().isOneOf("CONSTRAINT CHECK PRIMARY UNIQUE FOREIGN FULLTEXT SPATIAL INDEX KEY"))
    return false;
  Key key;
  if (parser.take("CONSTRAINT") && !parser.peek().isOneOf("CHECK PRIMARY UNIQUE FOREIGN"))
    key.index.name = parser.name();
  if (parser.take("CHECK")) {
    parser.skip();
    return constrains = true;
  }
  if (parser.take("FOREIGN KEY")) {
    takeForeignKey(parser, std::move(key));
    return true;
  }
  const bool isPrimary = parser.take("PRIMARY");
  key.isUnique = isPrimary || parser.take("UNIQUE");
  key.index.special = parser.takeOneOf("FULLTEXT SPATIAL");
  parser.takeOneOf("INDEX KEY");
  key.isConditional = parser.take("IF NOT EXISTS");
  if (!parser.peek().isOneOf("( USING")) key.index.name = parser.name();
  if (isPrimary) key.index.name = "PRIMARY";
  parser.take("USING BTREE");
  takeKeyParts(parser, std::move(key));
  return true;
}

void TableSyntax::takeKeyParts(Parser& parser, Key key) {
  parser.expect("(");
  do {
    key.index.columns.push_back(parser.name());
    const bool hasPrefix = parser.take("(");
    key.index.prefixes.push_back(hasPrefix ? parser.number() : 0);
    if (hasPrefix) parser.expect(")");
    parser.takeOneOf("ASC DESC");
  } while (parser.take(","));
  parser.expect(")");
  while (true) {
    if (parser.takeOneOf("COMMENT KEY_BLOCK_SIZE")) {
      skipValue(parser);
    } else if (!parser.take("USING BTREE") && !parser.take("IGNORED") && !parser.take("NOT IGNORED")) {
      break;
    }
  }
  keys.push_back(std::move(key));
}

void TableSyntax::takeForeignKey(Parser& parser, Key key) {
  if (!parser.peek().is("(")) {
    const std::string name = parser.name();
    if (key.index.name.empty()) key.index.name = name;
  }
  key.isForeign = constrains = true;
  takeKeyParts(parser, std::move(key));
  parser.expect("REFERENCES");
  parser.table();
  if (parser.peek().is("(")) parser.skip();
  while (parser.take("ON DELETE") || parser.take("ON UPDATE")) {
    if (!parser.take("RESTRICT") && !parser.take("NO ACTION"))
      throw Unproven{"declares a foreign key that changes rows"};
  }
}

bool TableSyntax::takeOption(Parser& parser) {
  if (parser.take("ALGORITHM = INPLACE") || parser.take("ALGORITHM = NOCOPY") || parser.take("LOCK = NONE"))
    return true;
  if (parser.takeOneOf(kOptionsOfNoEffect)) {
    skipValue(parser);
    return rebuilds = true;
  }
  if (parser.take("ENGINE")) {
    parser.take("=");
    if (parser.label() != "innodb") throw Unproven{"names another engine"};
    return rebuilds = namesEngine = true;
  }
  parser.take("DEFAULT");
  return text.take(parser);
}

void TableSyntax::takeAlteration(Parser& parser) {
  if (parser.peek(1).is("PARTITION")) {
    if (!parser.takeOneOf("ADD COALESCE REBUILD OPTIMIZE ANALYZE"))
      throw Unproven{"moves or removes the rows of partitions"};
    while (!parser.atEnd()) parser.next();
    rebuilds = true;
  } else if (parser.take("ADD")) {
    parser.take("COLUMN");
    const bool isConditional = parser.take("IF NOT EXISTS");
    const bool isList = parser.take("(");
    do {
      takeItem(parser, isConditional);
    } while (isList && parser.take(","));
    if (isList) parser.expect(")");
  } else if (parser.peek().isOneOf("CHANGE MODIFY")) {
    const bool renames = parser.next().is("CHANGE");
    parser.take("COLUMN");
    const bool isConditional = parser.take("IF EXISTS");
    const std::string old = parser.name();
    takeColumn(parser, renames ? parser.name() : old, old, isConditional);
  } else if (parser.take("DROP")) {
    takeDrop(parser);
  } else if (parser.take("RENAME")) {
    takeRename(parser);
  } else if (parser.take("ALTER")) {
    takeAlterColumn(parser);
  } else if (parser.take("FORCE") || parser.take("REMOVE PARTITIONING")) {
    rebuilds = true;
  } else if (!parser.take("DISABLE KEYS") && !parser.take("ENABLE KEYS")) {
    throw Unproven{};
  }
}

void TableSyntax::takeDrop(Parser& parser) {
  if (parser.take("PRIMARY KEY")) return droppedIndexes.push_back("PRIMARY");
  if (parser.take("SYSTEM VERSIONING") || parser.take("PERIOD FOR") || parser.take("PERIOD IF"))
    throw Unproven{};
  std::vector<std::string> foreignKeys;
  std::vector<std::string>& names = parser.take("FOREIGN KEY")      ? foreignKeys
                                    : parser.takeOneOf("INDEX KEY") ? droppedIndexes
                                    : parser.take("CONSTRAINT")     ? droppedConstraints
                                                                    : droppedColumns;
  parser.take("COLUMN");
  parser.take("IF EXISTS");
  names.push_back(parser.name());
  parser.takeOneOf("RESTRICT CASCADE");
}

void TableSyntax::takeRename(Parser& parser) {
  if (!parser.peek().isOneOf("COLUMN INDEX KEY")) throw Unproven{"renames the table"};
  std::vector<Rename>& renames = parser.next().is("COLUMN") ? renamedColumns : renamedIndexes;
  const std::string old = parser.name();
  parser.expect("TO");
  renames.emplace_back(old, parser.name());
}

void TableSyntax::takeAlterColumn(Parser& parser) {
  if (parser.takeOneOf("INDEX KEY")) {
    parser.name();
    parser.take("NOT");
    return parser.expect("IGNORED");
  }
  parser.take("COLUMN");
  const std::string name = parser.name();
  const bool drops = parser.take("DROP DEFAULT");
  if (!drops) parser.expect("SET DEFAULT");
  newDefaults.emplace_back(name, drops ? std::nullopt : std::optional(takeLiteral(parser)));
}

}  // namespace waybill::mariadb
