#include "mariadb/server_error.h"

#include <errmsg.h>
#include <mysqld_error.h>

namespace waybill::mariadb {
namespace {

/// ColumnStore gives all its errors one number.
ErrorKind kindOfInternal(std::string_view message) {
  const auto says = [&](std::string_view text) { return message.find(text) != std::string_view::npos; };
  if (says("-2009:")) return ErrorKind::LockTimeout;
  const bool isDown = says("-2004:") || says("Lost connection to") || says("not yet ready");
  return isDown ? ErrorKind::Transient : ErrorKind::Failed;
}

ErrorKind kindOf(unsigned number, std::string_view message) {
  switch (number) {
    case ER_INTERNAL_ERROR: return kindOfInternal(message);
    case ER_LOCK_WAIT_TIMEOUT: return ErrorKind::LockTimeout;
    case CR_CONNECTION_ERROR:
    case CR_CONN_HOST_ERROR:
    case CR_SERVER_GONE_ERROR:
    case CR_SERVER_LOST:
    case CR_SERVER_LOST_EXTENDED:
    case CR_ERR_NET_READ:
    case CR_ERR_NET_WRITE:
    case ER_CON_COUNT_ERROR:
    case ER_TOO_MANY_USER_CONNECTIONS:
    case ER_USER_LIMIT_REACHED:
    case ER_SERVER_SHUTDOWN:
    case ER_CONNECTION_KILLED:
    case ER_QUERY_INTERRUPTED:
    case ER_NET_READ_ERROR:
    case ER_NET_READ_INTERRUPTED:
    case ER_NET_ERROR_ON_WRITE:
    case ER_NET_WRITE_INTERRUPTED:
    case ER_LOCK_DEADLOCK:
    case ER_TABLE_DEF_CHANGED: return ErrorKind::Transient;
    default: return ErrorKind::Failed;
  }
}

}  // namespace

ServerError::ServerError(unsigned number, const std::string& message)
    : Error(kindOf(number, message), message), number_(number) {}

bool ServerError::isDenial() const {
  return number_ == ER_DBACCESS_DENIED_ERROR || number_ == ER_TABLEACCESS_DENIED_ERROR ||
         number_ == ER_COLUMNACCESS_DENIED_ERROR || number_ == ER_SPECIFIC_ACCESS_DENIED_ERROR;
}

bool ServerError::endsSession() const {
  return IS_MYSQL_ERROR(number_) || IS_MARIADB_ERROR(number_) || number_ == ER_CONNECTION_KILLED ||
         number_ == ER_SERVER_SHUTDOWN ||
         (number_ >= ER_NET_PACKET_TOO_LARGE && number_ <= ER_NET_WRITE_INTERRUPTED);
}

}  // namespace waybill::mariadb
