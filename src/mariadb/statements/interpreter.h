#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "mariadb/binlog/definition.h"
#include "mariadb/binlog/query.h"
#include "mariadb/pool.h"
#include "mariadb/statements/log_ahead.h"
#include "mariadb/statements/source_catalog.h"
#include "ports/change_source.h"

namespace waybill::mariadb {

/// Any statement of the log but those that begin, end or partly undo a transaction.
struct LoggedStatement {
  struct Variable {
    binlog::EventType type;  ///< IntVar, Rand or UserVar.
    std::string body;        ///< The event after its header.
  };

  binlog::Query query;
  std::vector<Variable> variables;  ///< The events before it, in their order.
  std::string gtid;
  /// Its transaction, or that part of it, was rolled back. So it changed no rows of an InnoDB table.
  bool undone = false;
};

struct FollowedTable {
  TableName name;
  const binlog::Definition* definition = nullptr;  ///< Null for a table that is gone.
  /// Its cursor is beyond the statement, and `definition` is of that later time. What concerns only such
  /// tables is no reason to stop. The caller drops their events, and deals with a Statement that uses them.
  bool ahead = false;
};

/// What a statement means for the followed tables. Nothing, if it is empty.
struct Verdict {
  struct Change {
    TableEvent
        event;  ///< The caller fills in `after`, and makes it Replaced if rows follow in its transaction.
    std::optional<binlog::Definition> definition;  ///< From then on. Needed for Altered and Emptied.
  };

  std::vector<Change> changes;
  std::optional<waybill::Statement> statement;
  std::string stop;  ///< Why the stream cannot go on, with the remedy.
};

/// One thread at a time.
class Interpreter {
 public:
  /// The arguments must outlive it. The server's catalog is of now, not of a statement's time.
  static std::unique_ptr<Interpreter> make(Pool& pool, const ChangeSourceOptions& options,
                                           const Cancellation& cancellation);
  static std::unique_ptr<Interpreter> make(std::unique_ptr<SourceCatalog> catalog,
                                           std::function<bool(const TableName&)> follows);
  virtual ~Interpreter() = default;

  /// Comes first, and whenever the reader has moved other than by reading. From then on `judge` must be given
  /// every statement, in the log's order.
  virtual void restart(std::unique_ptr<LogAhead> ahead) = 0;
  /// `tables` are by cursor. It may be asked about the statements of a transaction more than once.
  virtual Verdict judge(const LoggedStatement& statement, std::span<const FollowedTable> tables) = 0;
};

}  // namespace waybill::mariadb
