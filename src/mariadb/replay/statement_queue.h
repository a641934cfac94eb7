#pragma once

#include <map>
#include <string>
#include <vector>

#include "mariadb/apply/mirror.h"

namespace waybill::mariadb {

/// Throws, with the remedy. `reason` quotes no value.
[[noreturn]] void refuseReplay(const std::string& position, std::string_view reason);

/// A transaction that sends many statements in one request, each in the session that it first ran in.
class StatementQueue : public SharedTransaction {
 public:
  StatementQueue(Pool& pool, const Cancellation& cancellation);

  /// `sql` is the statement's text with the target's names. It may fail in any later call.
  void add(const waybill::Statement& statement, std::string_view sql);
  Link& link() override;

 private:
  void push(std::string_view sql);
  /// Those that it does not name get their usual values.
  void useSettings(const std::vector<waybill::Statement::Setting>& settings);
  void flush();

  Link link_;
  std::string request_;
  std::vector<std::string> positions_;  ///< Of each statement in the request.
  std::string position_;                ///< Of the last that was added.
  /// Each variable that has been set, with its value now, or an empty one for its usual.
  std::map<std::string, std::string> settings_;
  bool isUsual_ = true;
};

}  // namespace waybill::mariadb
