#include "mariadb/statements/replay_plan.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "core/unicode.h"
#include "mariadb/statements/replay_context.h"

namespace waybill::mariadb {
namespace {

using binlog::Definition;
using Verb = Dml::Verb;

const CatalogColumn* columnNamed(const Definition& definition, const std::string& name) {
  const auto found = std::ranges::find_if(definition.columns,
                                          [&](const CatalogColumn& one) { return sameName(one.name, name); });
  return found == definition.columns.end() ? nullptr : &*found;
}

bool lists(const std::vector<std::string>& names, const std::string& name) {
  return std::ranges::any_of(names, [&](const std::string& one) { return sameName(one, name); });
}

bool sameTableName(const std::string& one, const std::string& other, const Reading& reading) {
  return one == other || reading.keyOf({"", one}) == reading.keyOf({"", other});
}

bool mayName(const Dml::Qualifier& qualifier, const Dml::Table& table, const Reading& reading) {
  return sameTableName(qualifier.name, table.alias.empty() ? table.name.name : table.alias, reading) &&
         (qualifier.schema.empty() || sameTableName(qualifier.schema, table.name.schema, reading));
}

void refuseIf(bool isUnproven, std::string_view reason) {
  if (isUnproven) throw Unproven{std::string(reason)};
}

void checkWrite(const Dml& dml, const Definition& table) {
  // What IGNORE skips depends on constraints, which a mirror lacks, and on the order of rows.
  refuseIf(dml.ignoresErrors && (dml.verb != Verb::Insert || table.constrained), "ignores errors");
  refuseIf(dml.updatesDuplicates && table.uniqueKeys.size() > 1,
           "has ON DUPLICATE KEY UPDATE for a table with several unique keys");
  const bool inserts = dml.verb == Verb::Insert || dml.verb == Verb::Replace;
  for (const auto& [name, value] : table.defaults) {
    if (value.unknown && inserts && !lists(dml.inserted, name))
      throw Unproven{fmt::format("may use the default of column {}, which the mirror lacks", name)};
  }
  if (!dml.limitOrder) return;
  const std::vector<std::string> key = table.key();
  const auto isOrdered = [&](const std::string& name) { return lists(*dml.limitOrder, name); };
  refuseIf(key.empty() || !std::ranges::all_of(key, isOrdered), "has a LIMIT without an order by the key");
}

void checkRead(const Dml& dml, const Definition& table) {
  const auto isUnknown = [](const auto& one) { return one.second.unknown; };
  refuseIf(dml.usesDefault && std::ranges::any_of(table.defaults, isUnknown),
           "may use a default that the mirror lacks");
  for (const std::string& name : dml.aggregated) {
    const CatalogColumn* const column = columnNamed(table, name);
    refuseIf(column != nullptr && (column->values.value().isString() || column->values->isFloat()),
             "aggregates text or floats, whose order may matter");
  }
  for (const std::string& word : dml.besideAggregates)
    refuseIf(word == "*" || columnNamed(table, word) != nullptr, "selects a column beside an aggregate");
}

/// A target may go through rows in another order than the source did.
void checkOrder(const LoggedStatement& logged, const Dml& dml) {
  const bool inserts = dml.verb == Verb::Insert || dml.verb == Verb::Replace;
  refuseIf(dml.usesRandom && (!inserts || dml.selects),
           "calls rand() for rows that come in no certain order");
  refuseIf(dml.verb == Verb::Update && dml.joinsTargets,
           "updates a join, in which any of several rows may count");
  refuseIf(dml.joinsTargets && dml.limitOrder, "has a LIMIT on a join");
  if (!inserts || !dml.selects) return;
  refuseIf(generatedIds(logged), "numbers the rows of a query, which come in no certain order");
  refuseIf(dml.ignoresErrors || dml.updatesDuplicates || dml.verb == Verb::Replace,
           "resolves duplicates among the rows of a query, which come in no certain order");
}

struct Edit {
  size_t end = 0;
  std::string text;
  std::optional<size_t> cursor;
};

/// Unset for an alias, which stays.
std::optional<size_t> cursorOf(const Dml::Qualifier& qualifier, const Dml& dml,
                               std::span<const TableUse> uses, const Reading& reading) {
  const bool isAlias = std::ranges::any_of(
      dml.aliases, [&](const std::string& alias) { return sameTableName(alias, qualifier.name, reading); });
  std::optional<size_t> cursor;
  bool isUnclear = false;
  for (size_t i = 0; i < uses.size(); ++i) {
    if (!dml.tables[i].alias.empty() || !mayName(qualifier, dml.tables[i], reading)) continue;
    isUnclear = isUnclear || (cursor && cursor != uses[i].cursor);
    cursor = uses[i].cursor;
  }
  refuseIf(isUnclear || isAlias == cursor.has_value() || (isAlias && !qualifier.schema.empty()),
           "has a name that may stand for several tables");
  return cursor;
}

std::map<size_t, Edit> editsOf(const Dml& dml, std::span<const TableUse> uses, const Reading& reading) {
  std::map<size_t, Edit> edits;
  for (size_t i = 0; i < uses.size(); ++i)
    edits[dml.tables[i].span.first] = {dml.tables[i].span.end, "", uses[i].cursor};
  for (const Dml::Qualifier& qualifier : dml.qualifiers) {
    if (const std::optional<size_t> cursor = cursorOf(qualifier, dml, uses, reading))
      edits[qualifier.span.first] = {qualifier.span.end, "", cursor};
  }
  for (const Dml::Span& hint : dml.indexHints) edits[hint.first] = {hint.end};
  for (const Dml::Span& call : dml.databaseCalls)
    edits[call.first] = {call.end,
                         reading.database.empty() ? "NULL" : hexLiteral("utf8mb3", reading.database)};
  return edits;
}

std::vector<waybill::Statement::Piece> piecesOf(std::span<const Token> tokens,
                                                const std::map<size_t, Edit>& edits) {
  std::vector<waybill::Statement::Piece> pieces(1);
  auto edit = edits.begin();
  bool followsEdit = false;
  for (size_t at = 0; at < tokens.size();) {
    const bool isEdited = edit != edits.end() && edit->first == at;
    if (at > 0 && (tokens[at].followsSpace || isEdited || (followsEdit && !tokens[at].is("."))))
      pieces.back().text += ' ';
    followsEdit = isEdited;
    if (!isEdited) {
      pieces.back().text += tokens[at++].text;
      continue;
    }
    pieces.back().text += edit->second.text;
    pieces.back().cursor = edit->second.cursor;
    if (edit->second.cursor) pieces.emplace_back();
    at = edit++->second.end;
  }
  return pieces;
}

bool asksForNull(std::span<const Token> tokens) {
  return std::ranges::any_of(tokens, [](const Token& token) { return token.isOneOf("IS ISNULL"); });
}

}  // namespace

void markWrites(const Dml& dml, std::span<TableUse> uses, const Reading& reading) {
  for (size_t i = 0; i < uses.size(); ++i) {
    const auto names = [&](const Dml::Qualifier& one) { return mayName(one, dml.tables[i], reading); };
    const auto assigns = [&](const Dml::Assignment& one) {
      if (one.table) return names(*one.table);
      return uses[i].definition == nullptr || columnNamed(*uses[i].definition, one.column) != nullptr ||
             one.column.starts_with('_');
    };
    uses[i].isWritten =
        dml.tables[i].isTarget && (!dml.joinsTargets || std::ranges::any_of(dml.deleted, names) ||
                                   std::ranges::any_of(dml.assignments, assigns));
  }
  if (std::ranges::any_of(uses, &TableUse::isWritten)) return;
  for (size_t i = 0; i < uses.size(); ++i) uses[i].isWritten = dml.tables[i].isTarget;
}

waybill::Statement planReplay(const LoggedStatement& logged, std::span<const Token> tokens, const Dml& dml,
                              std::span<const TableUse> uses, const Reading& reading) {
  refuseIf(!dml.objection.empty(), dml.objection);
  refuseIf(logged.query.errorCode != 0, "failed part of the way");
  refuseIf(reading.session.has(SqlMode::Oracle), "ran under the sql_mode ORACLE");
  refuseIf(reading.session.has(SessionFlag::AutoIsNull) && asksForNull(tokens), "ran under sql_auto_is_null");
  checkOrder(logged, dml);

  waybill::Statement statement{.isUtf8 = reading.charset.starts_with("utf8"),
                               .position = "transaction " + logged.gtid};
  for (const TableUse& use : uses) {
    checkRead(dml, *use.definition);
    if (use.isWritten) checkWrite(dml, *use.definition);
    std::vector<size_t>& cursors = use.isWritten ? statement.written : statement.read;
    if (std::ranges::count(cursors, use.cursor.value()) == 0) cursors.push_back(*use.cursor);
  }
  statement.pieces = piecesOf(tokens, editsOf(dml, uses, reading));
  for (const std::string& alias : dml.aliases) statement.aliases.push_back(foldCase(alias));
  addContext(statement, logged, reading);
  // Setting it takes a privilege.
  if (dml.usesConnectionId)
    statement.settings.push_back({"pseudo_thread_id", std::to_string(logged.query.threadId)});
  return statement;
}

}  // namespace waybill::mariadb
