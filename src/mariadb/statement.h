#pragma once

#include <optional>
#include <span>
#include <string_view>

#include "mariadb/connection.h"
#include "mariadb/wire.h"

namespace waybill::mariadb {

/// A prepared statement. Destroying it before the end of its result abandons the session.
class Statement {
 public:
  Statement(Wire& wire, std::string_view sql);
  /// Also executes it, if it is small in the same round trip.
  Statement(Wire& wire, std::string_view sql, const Parameters& parameters);
  ~Statement();
  Statement(const Statement&) = delete;
  Statement& operator=(const Statement&) = delete;

  /// The columns of the result. `execute` brings them up to date.
  std::span<const MYSQL_FIELD> fields() const { return {statement_->fields, statement_->field_count}; }

  size_t parameterCount() const { return statement_->param_count; }

  void execute();
  /// The whole result, converted by the library.
  std::vector<TextRow> textRows();
  /// The next row as the server sent it, valid until the next call. Nothing at the end of the result.
  std::optional<std::string_view> nextPacket();
  /// Once the result has been read.
  Outcome outcome() const { return outcome_; }

 private:
  struct Close {
    void operator()(MYSQL_STMT* statement) const { mysql_stmt_close(statement); }
  };

  explicit Statement(Wire& wire);
  void prepare(std::string_view sql);
  void noteExecution(MYSQL* mysql, int result);
  [[noreturn]] void fail();

  Wire& wire_;
  std::unique_ptr<MYSQL_STMT, Close> statement_;
  bool rowsPending_ = false;
  Outcome outcome_;
};

}  // namespace waybill::mariadb
