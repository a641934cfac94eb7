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

void noteUnhidden(Judgement& judgement, const Dml& dml) {
  // The log does not say when a session ends.
  constexpr size_t kMostRemembered = 50'000;
  if (judgement.reading.session.threadSpecific) return;
  TemporaryTables& known = judgement.temporaries;
  // A transaction that is judged again must get the same verdicts.
  const bool isNext = std::exchange(known.gtid, judgement.logged.gtid) != judgement.logged.gtid;
  if (isNext && known.unhidden.size() > kMostRemembered) known.unhidden.clear();
  for (const Dml::Table& table : dml.tables) {
    if (judgement.cursorOf(table.name))
      known.unhidden.emplace(judgement.logged.query.threadId, judgement.reading.keyOf(table.name));
  }
}

/// A variable that the result depends on, and that a session can set without the log showing it.
std::string_view unloggedSettingOf(std::span<const Token> tokens) {
  for (size_t i = 0; i + 1 < tokens.size(); ++i) {
    const Token& token = tokens[i];
    const bool isCall = tokens[i + 1].is("(");
    if (token.is("/") || (isCall && token.is("AVG"))) return "div_precision_increment";
    if (token.is("WEEK") && (isCall || (i >= 2 && tokens[i - 2].is("EXTRACT")))) return "default_week_format";
    if (token.isOneOf("REGEXP RLIKE REGEXP_INSTR REGEXP_REPLACE REGEXP_SUBSTR")) return "default_regex_flags";
    if (token.isOneOf("USING SET CHARSET") && tokens[i + 1].is("UTF8")) return "old_mode";
  }
  return "";
}

/// What the log would have to tell for a replay to be certain. Continues "it". Mostly empty.
std::string findUnlogged(const Judgement& judgement, const Dml& dml, std::span<const Token> tokens) {
  if (const std::string_view setting = unloggedSettingOf(tokens); !setting.empty())
    return fmt::format("depends on its session's {}", setting);
  const auto isUnhidden = [&](const Dml::Table& table) {
    return judgement.temporaries.unhidden.contains(
        {judgement.logged.query.threadId, judgement.reading.keyOf(table.name)});
  };
  if (!judgement.reading.session.threadSpecific || std::ranges::all_of(dml.tables, isUnhidden)) return "";
  return "may mean a temporary table of the same name";
}

}  // namespace

void judgeDml(Judgement& judgement, const Dml& dml, std::span<const Token> tokens) {
  noteUnhidden(judgement, dml);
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
  waybill::Statement statement = planReplay(judgement.logged, tokens, dml, uses, judgement.reading);
  const std::string unlogged = findUnlogged(judgement, dml, tokens);
  if (unlogged.empty()) {
    judgement.verdict.statement = std::move(statement);
    return;
  }
  for (const size_t cursor : statement.written) {
    judgement.report(TableEvent::Kind::Replaced, judgement.tables[cursor].name,
                     unlogged + ", which the log does not show (binlog_format = ROW avoids this)");
  }
}

}  // namespace waybill::mariadb
