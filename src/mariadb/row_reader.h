#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "core/batch.h"
#include "mariadb/connection.h"

namespace waybill::mariadb {

struct RowQuery {
  std::string sql;                             ///< A SELECT of `selectExpression`s.
  std::vector<ColumnType> types;               ///< The `valuesOf` each of its columns.
  uint64_t maxBatchBytes = uint64_t{1} << 19;  ///< A larger row is a batch of its own.
  uint64_t maxRowBytes = uint64_t{1} << 30;
};

/// Streams a result over the binary protocol. Each batch lives until `emit` returns, which must not use the
/// connection. Returns only if the server has marked the end of the result. A value that is not of its
/// type is ErrorKind::Value. After any exception the connection may have ended.
Outcome readRows(Connection& connection, const RowQuery& query,
                 const std::function<void(const Batch&)>& emit);

}  // namespace waybill::mariadb
