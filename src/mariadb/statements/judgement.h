#pragma once

#include <functional>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <utility>

#include "mariadb/statements/dml.h"
#include "mariadb/statements/history.h"
#include "mariadb/statements/interpreter.h"

namespace waybill::mariadb {

/// What the reader has learnt about the temporary tables of sessions, by thread and Reading::keyOf.
struct TemporaryTables {
  using Names = std::set<std::pair<uint32_t, std::string>>;

  Names created;
  Names unhidden;    ///< Followed tables that a session has used itself, so that it had none of their names.
  std::string gtid;  ///< Of the transaction that last added to `unhidden`.
};

/// One statement while it is judged, and the verdict so far.
struct Judgement {
  const LoggedStatement& logged;
  const Reading& reading;
  std::span<const FollowedTable> tables;
  const std::function<bool(const TableName&)>& follows;
  History& history;
  TemporaryTables& temporaries;
  /// Why its text may not tell all that it did. Continues "it".
  std::string doubt;
  Verdict verdict;

  std::optional<size_t> cursorOf(const TableName& table) const;
  /// Whether the statement's session has a temporary table of that name, for certain.
  bool isTemporary(const TableName& table) const;

  /// Does nothing for a table that is not followed. `what` continues "it".
  void report(TableEvent::Kind kind, const TableName& table, std::string_view what,
              std::optional<binlog::Definition> definition = {},
              std::vector<TableEvent::Origin> origins = {});
  void replaceAll(std::string_view what);
  /// Does nothing if every cursor is ahead. `otherRemedy` needs no snapshot.
  void stop(std::string_view what, std::string_view otherRemedy = {});
};

/// The parser stands where `takeDdl` left it. `tokens` are all of the statement.
void judgeDdl(Judgement& judgement, const Ddl& ddl, Parser& parser, std::span<const Token> tokens);

/// `tokens` are those that `dml` counts.
void judgeDml(Judgement& judgement, const Dml& dml, std::span<const Token> tokens);

}  // namespace waybill::mariadb
