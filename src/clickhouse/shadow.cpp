#include "clickhouse/shadow.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "clickhouse/layout.h"
#include "core/text_list.h"

namespace waybill::clickhouse {
namespace {

constexpr std::string_view kSettingsKeyword = " SETTINGS ";
constexpr size_t kLinksPerStatement = 200;
constexpr std::chrono::milliseconds kLongestPause{500};

/// Where the SETTINGS clause of a definition starts, or else its end.
size_t findSettings(std::string_view sql) {
  int depth = 0;
  for (size_t at = 0; at < sql.size(); at += quotedLength(sql.substr(at))) {
    if (sql[at] == '(') ++depth;
    if (sql[at] == ')') --depth;
    if (depth == 0 && sql.substr(at).starts_with(kSettingsKeyword)) return at;
  }
  return sql.size();
}

std::string_view beforeSettings(std::string_view sql) {
  return sql.substr(0, findSettings(sql));
}

std::string_view nameOfSetting(std::string_view assignment) {
  return assignment.substr(0, assignment.find(' '));
}

/// False if the server does not tell.
bool isIdle(const TextRow& mutation) {
  return std::ranges::count(mutation.cells(), TextRow::Cell("parts_in_progress_names", "[]")) != 0;
}

}  // namespace

Shadow::Shadow(Link& link, TableState created) : link_(link), state_(std::move(created)) {
  const std::string_view clause = state_.engineClause;
  const std::vector<std::string_view> own =
      splitList(clause.substr(std::min(findSettings(clause) + kSettingsKeyword.size(), clause.size())));
  std::string missing;
  for (const std::string_view durable : splitList(kDurableSettings)) {
    const auto found = std::ranges::find(own, nameOfSetting(durable), nameOfSetting);
    if (found != own.end() && *found == durable) continue;
    appendItem(missing, durable);
    if (found == own.end()) {
      appendItem(toReset_, nameOfSetting(durable));
    } else {
      appendItem(toRestore_, *found);
    }
  }
  if (!missing.empty()) alter("MODIFY SETTING " + missing);
}

void Shadow::alter(const std::string& commands, Settings settings) {
  link_.execute({.sql = fmt::format("ALTER TABLE {} {}", quoteTable(state_.name), commands),
                 .settings = std::move(settings)});
}

void Shadow::attach(std::span<const std::string> commands) {
  while (!commands.empty()) {
    const auto some = commands.first(std::min(commands.size(), kLinksPerStatement));
    std::string list;
    for (const std::string& command : some) appendItem(list, command);
    alter(list);
    commands = commands.subspan(some.size());
  }
}

void Shadow::link(const TableName& from, std::span<const std::string> partitions) {
  std::vector<std::string> commands;
  for (const std::string& id : partitions)
    commands.push_back(fmt::format("ATTACH PARTITION ID {} FROM {}", quoteText(id), quoteTable(from)));
  try {
    attach(commands);
  } catch (const ServerError& error) {
    if (std::string_view(error.what()).find("unapplied patch parts") == std::string_view::npos) throw;
    throw Error(ErrorKind::Failed,
                fmt::format("{} has lightweight updates that are not yet in its parts, which "
                            "therefore cannot be linked; run ALTER TABLE {} APPLY PATCHES",
                            from.describe(), quoteTable(from)));
  }
}

bool Shadow::isBuiltLike(const TableState& table) const {
  return beforeSettings(table.definition) == beforeSettings(state_.definition);
}

void Shadow::linkUnpartitioned(std::span<const TableName> from) {
  std::vector<std::string> commands;
  for (const TableName& table : from)
    commands.push_back("ATTACH PARTITION tuple() FROM " + quoteTable(table));
  attach(commands);
}

uint64_t Shadow::remove(const std::string& condition) {
  const uint64_t rows = countRows(link_, state_.name, condition);
  if (rows == 0) return 0;
  alter("DELETE WHERE " + condition, {{"mutations_sync", "0"}});
  awaitMutation();
  if (countRows(link_, state_.name, condition) != 0)
    throw Error(ErrorKind::Failed,
                "verification failed: the new table still has rows that were to be replaced");
  return rows;
}

/// A statement that waits for a mutation sends nothing meanwhile, and a long one would time out.
void Shadow::awaitMutation() {
  const Query unfinished{
      "SELECT * FROM system.mutations WHERE database = {database:String} "
      "AND table = {table:String} AND NOT is_done",
      {{"database", state_.name.schema}, {"table", state_.name.name}}};
  const std::chrono::milliseconds patience = link_.pool().endpoint().timeout;
  auto lastProgress = std::chrono::steady_clock::now();
  int64_t partsLeft = 0;
  for (std::chrono::milliseconds pause{4};; pause = std::min(pause * 5 / 4, kLongestPause)) {
    link_.cancellation().sleepFor(pause);
    const std::vector<TextRow> rows = link_.query(unfinished);
    if (rows.empty()) return;
    const std::string failure = rows[0].text("latest_fail_reason");
    if (!failure.empty()) {
      throw Error(ErrorKind::Transient, "the server could not remove the rows to be replaced: " +
                                            failure.substr(0, failure.find('\n')));
    }
    // A part that the disk has no room to copy is put off for ever, without a failure.
    const int64_t earlier = std::exchange(partsLeft, rows[0].number("parts_to_do"));
    const auto now = std::chrono::steady_clock::now();
    if (partsLeft != earlier || !isIdle(rows[0])) lastProgress = now;
    if (now - lastProgress > patience) {
      throw Error(ErrorKind::Failed,
                  "the server does not start to remove the rows to be replaced; make room on its disk for a "
                  "copy of the table's largest part, or raise `?timeout` if it is busy with merges");
    }
  }
}

void Shadow::seal() {
  if (!toRestore_.empty()) alter("MODIFY SETTING " + toRestore_);
  if (!toReset_.empty()) alter("RESET SETTING " + toReset_);
}

void Shadow::exchangeWith(const TableName& target) {
  link_.execute({fmt::format("EXCHANGE TABLES {} AND {}", quoteTable(state_.name), quoteTable(target))});
}

void Shadow::renameTo(const TableName& target) {
  link_.execute({fmt::format("RENAME TABLE {} TO {}", quoteTable(state_.name), quoteTable(target))});
}

}  // namespace waybill::clickhouse
