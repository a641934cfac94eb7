#include "mariadb/binlog/query.h"

namespace waybill::mariadb::binlog {
namespace {

/// The file's id, where its name stands in the statement, and what becomes of duplicates.
constexpr size_t kLoadFieldsSize = 13;

}  // namespace

Query::Query(const Event& event)
    : timestamp(event.timestamp()),
      flags(event.flags()),
      loadsFile(event.type() == EventType::ExecuteLoadQuery) {
  Bytes body = event.body();
  threadId = body.number(4);
  body.take(4);  // How long it ran.
  const size_t databaseSize = body.number(1);
  errorCode = body.number(2);
  const size_t statusSize = body.number(2);
  if (loadsFile) body.take(kLoadFieldsSize);
  statusVariables = body.take(statusSize);
  database = body.take(databaseSize + 1).substr(0, databaseSize);
  if (event.type() != EventType::CompressedQuery) {
    sql = body.rest();
    return;
  }
  const Compressed compressed(body.rest());
  sql.resize(compressed.size);
  compressed.inflateTo(sql.data());
}

}  // namespace waybill::mariadb::binlog
