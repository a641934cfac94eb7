#include <algorithm>

#include "core/unicode.h"
#include "mariadb/statements/alteration.h"
#include "mariadb/statements/judgement.h"

namespace waybill::mariadb {
namespace {

using binlog::Definition;
using Event = TableEvent::Kind;
using Kind = Ddl::Kind;

class DdlJudge {
 public:
  DdlJudge(Judgement& judgement, const Ddl& ddl, Parser& parser)
      : judgement_(judgement), reading_(judgement.reading), ddl_(ddl), parser_(parser) {}

  /// Throws Unproven if the tables that it names need a snapshot.
  void judge() {
    switch (ddl_.kind) {
      case Kind::CreateTable: return create();
      case Kind::AlterTable:
      case Kind::CreateIndex:
      case Kind::DropIndex: return alter();
      case Kind::Truncate:
        if (const Definition* const before = definitionToChange())
          judgement_.report(Event::Emptied, ddl_.tables[0], "truncates the table", *before);
        return;
      case Kind::CreateTrigger: return addTrigger();
      case Kind::DropTables:
        checkCertain();
        for (const TableName& table : ddl_.tables)
          judgement_.report(Event::Dropped, table, "drops the table");
        return;
      case Kind::DropDatabase: return dropDatabase();
      case Kind::Rename: return rename();
      case Kind::RedefineOther:
        // CREATE OR REPLACE SEQUENCE drops a table of that name.
        if (ddl_.replaces && definitionOf(ddl_.tables[0]) != nullptr) throw Unproven{"replaces the table"};
        return;
      default: return;
    }
  }

 private:
  void checkCertain() const {
    if (!judgement_.doubt.empty()) throw Unproven{judgement_.doubt};
  }

  /// Null unless it is that of the statement's time.
  const Definition* definitionOf(const TableName& table) const {
    const std::optional<size_t> cursor = judgement_.cursorOf(table);
    return cursor && !judgement_.tables[*cursor].ahead ? judgement_.tables[*cursor].definition : nullptr;
  }

  const Definition* definitionToChange() const {
    checkCertain();
    if (reading_.session.threadSpecific) throw Unproven{"may concern a temporary table of the same name"};
    const Definition* const before = definitionOf(ddl_.tables[0]);
    if (before == nullptr) throw Unproven{"changes a table whose columns are not known"};
    return before;
  }

  void create() {
    const TableName& table = ddl_.tables[0];
    const std::optional<size_t> cursor = judgement_.cursorOf(table);
    if (cursor ? judgement_.tables[*cursor].ahead : !judgement_.follows || !judgement_.follows(table)) return;
    checkCertain();
    if (ddl_.isConditional && definitionOf(table) != nullptr) return;
    if (ddl_.isConditional) throw Unproven{"may have created the table"};
    const bool copies = parser_.take("LIKE") || parser_.take("( LIKE");
    judgement_.report(Event::Emptied, table, "creates the table",
                      copies ? copyOf(parser_.table()) : declared());
  }

  Definition copyOf(const TableName& table) const {
    const Definition* const model = definitionOf(table);
    if (model == nullptr || reading_.session.threadSpecific)
      throw Unproven{"copies a table whose columns are not known"};
    Definition copy = alterTable(*model, {}, reading_).definition;
    copy.lacksTriggers = true;
    return copy;
  }

  Definition declared() {
    const TableName& table = ddl_.tables[0];
    TableSyntax syntax;
    syntax.takeCreation(parser_);
    // The log does not hold a session's default engine, nor say if another was enforced.
    const std::string engine = reading_.catalog.engineOf(table);
    if (engine.empty() ? !syntax.namesEngine && reading_.catalog.traits().defaultEngine != "InnoDB"
                       : engine != "InnoDB")
      throw Unproven{"may create a table of another engine"};
    return createTable(
        syntax, syntax.text.charset.empty() ? judgement_.history.collationOf(table.schema) : "", reading_);
  }

  void alter() {
    if (ddl_.renames) throw Unproven{"renames a table"};
    if (ddl_.tables.size() > 1) throw Unproven{"moves the rows of a partition"};
    if (ddl_.ignoresErrors) throw Unproven{"is an ALTER IGNORE, which may drop rows"};
    const Definition& before = *definitionToChange();
    TableSyntax syntax;
    if (ddl_.kind == Kind::AlterTable) syntax.takeAlterations(parser_);
    if (ddl_.kind == Kind::CreateIndex) syntax.takeIndexCreation(parser_);
    if (ddl_.kind == Kind::DropIndex) syntax.droppedIndexes = {ddl_.index};
    Alteration after = alterTable(before, syntax, reading_);
    // Two columns of one type may have changed names, or one may have been dropped and added.
    if (after.definition != before || !std::ranges::equal(after.origins, before.columns, {},
                                                          &TableEvent::Origin::column, &CatalogColumn::name))
      judgement_.report(Event::Altered, ddl_.tables[0], "alters the table", after.definition, after.origins);
  }

  void addTrigger() {
    const Definition* const before = definitionOf(ddl_.tables[0]);
    if (before == nullptr || !before->lacksTriggers) return;
    Definition after = *before;
    after.lacksTriggers = false;
    std::vector<TableEvent::Origin> origins;
    origins.reserve(after.columns.size());
    for (const CatalogColumn& column : after.columns) origins.push_back({column.name});
    judgement_.report(Event::Altered, ddl_.tables[0], "gives the table a trigger", after, origins);
  }

  void dropDatabase() {
    for (const FollowedTable& table : judgement_.tables) {
      if (reading_.keyOf({table.name.schema, ""}) == reading_.keyOf({ddl_.database, ""}))
        judgement_.report(judgement_.doubt.empty() ? Event::Dropped : Event::Replaced, table.name,
                          "drops the database");
    }
  }

  /// A name that only serves for a swap is none of a table.
  void rename() {
    for (size_t i = 0; i < ddl_.tables.size(); ++i) {
      const TableName& table = ddl_.tables[i];
      const bool isLast = std::find(ddl_.tables.begin() + static_cast<ptrdiff_t>(i) + 1, ddl_.tables.end(),
                                    table) == ddl_.tables.end();
      if (isLast && (i % 2 == 1 || judgement_.cursorOf(table)))
        judgement_.report(Event::Replaced, table, "renames a table");
    }
  }

  Judgement& judgement_;
  const Reading& reading_;
  const Ddl& ddl_;
  Parser& parser_;
};

/// True if it concerns only temporary tables.
bool followTemporary(Judgement& judgement, const Ddl& ddl) {
  const auto keyOf = [&](const TableName& table) {
    return std::pair(judgement.logged.query.threadId, judgement.reading.keyOf(table));
  };
  if (ddl.isTemporary && ddl.kind == Kind::CreateTable)
    judgement.temporaries.created.insert(keyOf(ddl.tables[0]));
  if (ddl.isTemporary && ddl.kind == Kind::DropTables) {
    for (const TableName& table : ddl.tables) {
      // Created before the reader's start, it may have been taken for the table that it hid.
      const std::optional<size_t> cursor = judgement.cursorOf(table);
      if (judgement.temporaries.created.erase(keyOf(table)) == 0 && cursor &&
          !judgement.tables[*cursor].ahead)
        judgement.replaceAll("drops a temporary table that had the name of a followed one");
    }
  }
  if (ddl.isTemporary) return true;
  const bool mayMeanTemporary = ddl.kind == Kind::AlterTable || ddl.kind == Kind::Truncate ||
                                ddl.kind == Kind::CreateIndex || ddl.kind == Kind::DropIndex ||
                                ddl.kind == Kind::Rename;
  if (!mayMeanTemporary) return false;
  // It may give a followed table's name to a temporary one that is older than the reader's start.
  if (ddl.kind == Kind::Rename || ddl.renames) {
    for (const TableName& table : ddl.tables) judgement.temporaries.unhidden.erase(keyOf(table));
  }
  bool onlyTemporary = true;
  for (size_t i = 0; i < ddl.tables.size(); i += 2) {
    const bool isTemporary = judgement.isTemporary(ddl.tables[i]);
    onlyTemporary = onlyTemporary && isTemporary;
    if (!isTemporary || i + 1 == ddl.tables.size()) continue;
    judgement.temporaries.created.erase(keyOf(ddl.tables[i]));
    judgement.temporaries.created.insert(keyOf(ddl.tables[i + 1]));
  }
  return onlyTemporary;
}

void replaceMentioned(Judgement& judgement, std::span<const Token> tokens) {
  for (const Token& token : tokens) {
    if (!token.isName()) continue;
    const std::string name = foldCase(judgement.reading.utf8Of(token));
    for (const FollowedTable& table : judgement.tables) {
      if (name == foldCase(table.name.name) || name == foldCase(table.name.schema))
        judgement.report(Event::Replaced, table.name, Unproven{}.reason);
    }
  }
}

}  // namespace

void judgeDdl(Judgement& judgement, const Ddl& ddl, Parser& parser, std::span<const Token> tokens) {
  if (ddl.kind == Kind::CreateTable) {
    if (const std::optional<Dml> query = findQuery(parser)) judgeDml(judgement, *query, tokens);
  }
  if (followTemporary(judgement, ddl)) return;
  judgement.history.pass(ddl, judgement.doubt.empty());
  if (ddl.kind == Kind::Unknown) return replaceMentioned(judgement, tokens);
  // Its query may have called for a snapshot, which nothing else can then replace.
  if (!judgement.verdict.changes.empty())
    return judgement.report(Event::Replaced, ddl.tables[0], "creates the table");
  try {
    DdlJudge(judgement, ddl, parser).judge();
  } catch (const Unproven& unproven) {
    for (const TableName& table : ddl.tables) {
      const bool isOldName = ddl.renames && &table == ddl.tables.data() && !judgement.cursorOf(table);
      if (!isOldName) judgement.report(Event::Replaced, table, unproven.reason);
    }
  }
}

}  // namespace waybill::mariadb
