#include <fmt/core.h>

#include <algorithm>

#include "mariadb/statements/judgement.h"
#include "mariadb/statements/replay_plan.h"

namespace waybill::mariadb {
namespace {

std::vector<TableUse> usesOf(const Judgement& judgement, const Dml& dml) {
  std::vector<TableUse> uses(dml.tables.size());
  for (size_t i = 0; i < uses.size(); ++i) {
    const std::optional<size_t> cursor = judgement.cursorOf(dml.tables[i].name);
    if (cursor && judgement.tables[*cursor].definition != nullptr &&
        !judgement.isTemporary(dml.tables[i].name))
      uses[i] = {cursor, judgement.tables[*cursor].definition};
  }
  markWrites(dml, uses, judgement.reading);
  return uses;
}

/// Gives the verdict, and false, unless the statement changed only the tables that it names.
bool checkSideEffects(Judgement& judgement, const TableName& table, const TableUse& use) {
  const bool isKnown = use.cursor && !judgement.tables[*use.cursor].ahead;
  if (judgement.isTemporary(table) || (isKnown && (!use.isWritten || use.definition->lacksTriggers)))
    return true;
  const std::optional<Nature> nature = judgement.history.natureOf(table);
  const std::string name = table.describe();
  if (!nature) {
    judgement.replaceAll(fmt::format("uses {}, which may then have been a view or had triggers", name));
  } else if (nature == Nature::View) {
    judgement.stop(fmt::format("uses the view {}", name));
  } else if (nature == Nature::Triggered && use.isWritten) {
    judgement.stop(fmt::format("writes to {}, which has triggers", name));
  } else if (nature == Nature::Hidden || (nature == Nature::Guarded && use.isWritten)) {
    judgement.stop(fmt::format("uses {}, whose triggers the user may not see", name),
                   judgement.reading.catalog.triggerGrant());
  } else {
    return true;
  }
  return false;
}

}  // namespace

void judgeDml(Judgement& judgement, const Dml& dml, std::span<const Token> tokens) {
  const auto isBehind = [&](const FollowedTable& table) { return !table.ahead; };
  if (judgement.logged.undone || std::ranges::none_of(judgement.tables, isBehind)) return;
  if (!dml.routine.empty())
    throw Unproven{fmt::format("calls {}(), which may be a stored function", dml.routine)};
  const std::vector<TableUse> uses = usesOf(judgement, dml);
  for (size_t i = 0; i < uses.size(); ++i) {
    if (!checkSideEffects(judgement, dml.tables[i].name, uses[i])) return;
  }
  const auto changesMirror = [&](const TableUse& use) {
    return use.isWritten && use.cursor && isBehind(judgement.tables[*use.cursor]);
  };
  if (std::ranges::none_of(uses, changesMirror)) return;

  if (!judgement.doubt.empty()) throw Unproven{judgement.doubt};
  // The server marks these as it marks any statement with a temporary table.
  const bool isAlwaysMarked = dml.usesConnectionId || !dml.deleted.empty();
  if (judgement.reading.session.threadSpecific && !isAlwaysMarked)
    throw Unproven{"may use a temporary table"};
  for (size_t i = 0; i < uses.size(); ++i) {
    if (!uses[i].cursor)
      throw Unproven{fmt::format("uses {}, which is not followed", dml.tables[i].name.describe())};
  }
  judgement.verdict.statement = planReplay(judgement.logged, tokens, dml, uses, judgement.reading);
}

}  // namespace waybill::mariadb
