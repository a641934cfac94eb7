#pragma once

#include <functional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "mariadb/changes/row_router.h"
#include "mariadb/statements/interpreter.h"

namespace waybill::mariadb {

/// What the statements of a transaction mean, known before any of it is given out.
struct TransactionPlan {
  /// One for each table. A table that has one gets nothing else of the transaction.
  std::vector<Verdict::Change> changes;
  bool replays = false;
  std::string stop;
};

/// Asks the Interpreter about statements, for tables whose cursors may differ.
class StatementPass {
 public:
  /// The arguments must outlive it.
  StatementPass(Interpreter& interpreter, const ServerLog& log, std::span<const ReadTable> tables,
                const RowRouter& router);

  /// `replacedTogether` are the quoted names of tables that statements have tied to each other so far.
  TransactionPlan plan(const binlog::Transaction& transaction, std::set<std::string>& replacedTogether);
  /// Takes each event of a transaction that is neither a table map nor rows. Gives what is to be replayed.
  std::optional<waybill::Statement> statementAt(const binlog::Event& event, bool undone,
                                                const binlog::Gtid& gtid);

 private:
  Verdict judge(const binlog::Event& event, bool undone, const binlog::Gtid& gtid);
  void merge(std::vector<Verdict::Change>& changes, Verdict::Change change, bool rowsFollow) const;

  Interpreter& interpreter_;
  const ServerLog& log_;
  std::span<const ReadTable> tables_;
  const RowRouter& router_;
  std::vector<FollowedTable> followed_;
  std::vector<LoggedStatement::Variable> variables_;
};

}  // namespace waybill::mariadb
