#pragma once

#include <map>
#include <string>

#include "mariadb/changes/server_log.h"

namespace waybill::mariadb {

/// XA transactions whose rows the log has shown, but not yet their outcome.
class PreparedTransactions {
 public:
  /// All together hold at most `maxHeldBytes`.
  void add(const binlog::Transaction& prepared, size_t maxHeldBytes);
  void forget(const std::string& xid);
  /// Gives and forgets what `commit` commits. If that was prepared before reading began, it searches the
  /// log, and throws if it has been purged.
  binlog::Transaction take(const binlog::Transaction& commit, const ServerLog& log);

 private:
  void search(const binlog::Transaction& commit, const ServerLog& log);

  std::map<std::string, binlog::Transaction> byXid_;
  size_t heldBytes_ = 0;
};

}  // namespace waybill::mariadb
