#pragma once

#include <functional>

#include "mariadb/binlog/log_point.h"
#include "mariadb/binlog/query.h"

namespace waybill::mariadb {

/// The part of the log that the reader has not come to. A transaction goes by the place of its end.
class LogAhead {
 public:
  using Visit = std::function<void(const binlog::Query& query, binlog::Place place)>;

  virtual ~LogAhead() = default;
  /// The reader's transaction.
  virtual binlog::Place here() const = 0;
  /// Gives the statements after that, up to the log's present end, but none that it has given before.
  virtual void scan(const Visit& visit) = 0;
};

}  // namespace waybill::mariadb
