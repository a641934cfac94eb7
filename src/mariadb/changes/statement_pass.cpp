#include "mariadb/changes/statement_pass.h"

#include <fmt/core.h>

#include <algorithm>

#include "mariadb/sql.h"

namespace waybill::mariadb {

using binlog::Event;
using binlog::EventType;

StatementPass::StatementPass(Interpreter& interpreter, const ServerLog& log,
                             std::span<const ReadTable> tables, const RowRouter& router)
    : interpreter_(interpreter), log_(log), tables_(tables), router_(router) {
  for (const ReadTable& table : tables)
    followed_.push_back({table.cursor.table, table.definition ? &*table.definition : nullptr});
}

/// Leaves out a statement that writes only to tables which have its effect already, or are gone.
Verdict StatementPass::judge(const Event& event, bool undone, const binlog::Gtid& gtid) {
  const EventType type = event.type();
  if (type == EventType::IntVar || type == EventType::Rand || type == EventType::UserVar)
    variables_.push_back({type, std::string(event.body().rest())});
  if (!binlog::isQuery(type)) return {};
  for (size_t i = 0; i < tables_.size(); ++i) followed_[i].ahead = !tables_[i].reached;
  Verdict verdict = interpreter_.judge(
      {binlog::Query(event), std::exchange(variables_, {}), gtid.text(), undone}, followed_);
  const auto takesRows = [&](size_t cursor) { return tables_[cursor].takesRows(); };
  if (verdict.statement && (undone || std::ranges::none_of(verdict.statement->written, takesRows)))
    verdict.statement.reset();
  return verdict;
}

std::optional<waybill::Statement> StatementPass::statementAt(const Event& event, bool undone,
                                                             const binlog::Gtid& gtid) {
  return judge(event, undone, gtid).statement;
}

void StatementPass::merge(std::vector<Verdict::Change>& changes, Verdict::Change change,
                          bool rowsFollow) const {
  const size_t erased = std::erase_if(changes, [&](const Verdict::Change& earlier) {
    return quoteTable(earlier.event.table) == quoteTable(change.event.table);
  });
  if ((rowsFollow || erased > 0) && change.event.kind != TableEvent::Kind::Dropped)
    change = {{.kind = TableEvent::Kind::Replaced, .table = change.event.table, .cause = change.event.cause}};
  changes.push_back(std::move(change));
}

TransactionPlan StatementPass::plan(const binlog::Transaction& transaction,
                                    std::set<std::string>& replacedTogether) {
  TransactionPlan plan;
  std::set<size_t> used;
  transaction.forEach(log_.dumps(), [&](const Event& event, bool undone) {
    if (!plan.stop.empty()) return;
    Verdict verdict = judge(event, undone, transaction.gtid);
    plan.stop = std::move(verdict.stop);
    for (Verdict::Change& change : verdict.changes) {
      const std::optional<size_t> cursor = router_.find(change.event.table);
      if (cursor) change.event.table = tables_[*cursor].cursor.table;
      if (!cursor || tables_[*cursor].reached) merge(plan.changes, std::move(change), transaction.hasRows);
    }
    if (!verdict.statement) return;
    used.insert(verdict.statement->written.begin(), verdict.statement->written.end());
    used.insert(verdict.statement->read.begin(), verdict.statement->read.end());
  });
  plan.replays = !used.empty() && plan.changes.empty() &&
                 std::ranges::all_of(used, [&](size_t cursor) { return tables_[cursor].takesRows(); });
  if (plan.replays || used.empty()) return plan;

  // Were those of the last such snapshot left at its moment, the next statement might call for yet another.
  for (size_t i = 0; i < tables_.size(); ++i) {
    const TableName& name = tables_[i].cursor.table;
    if (!used.contains(i) && (tables_[i].reached || !replacedTogether.contains(quoteTable(name)))) continue;
    replacedTogether.insert(quoteTable(name));
    const std::string cause =
        fmt::format("transaction {} has a statement that uses tables whose targets are of different moments",
                    transaction.gtid.text());
    merge(plan.changes, {{.table = name, .cause = cause}}, true);
  }
  return plan;
}

}  // namespace waybill::mariadb
