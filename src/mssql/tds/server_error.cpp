#include "mssql/tds/server_error.h"

#include <algorithm>
#include <array>

namespace waybill::tds {
namespace {

constexpr int32_t kLockTimeout = 1222;
/// What Babelfish gives every PostgreSQL error that it has no SQL Server number for.
constexpr int32_t kBabelfishUnnumbered = 33557097;
/// The session was killed, pages moved under a NOLOCK scan, a table was altered under a snapshot, or the
/// server is failing over or shutting down.
constexpr std::array kDisturbed{596, 601, 976, 978, 983, 3961, 6005};
/// The numbers that Microsoft's SqlClient and JDBC driver retry.
constexpr std::array kTransient{233,   997,   1204,  1205,  4060,  4221,  10060, 10928, 10929, 40020, 40143,
                                40166, 40197, 40501, 40540, 40613, 42108, 42109, 49918, 49919, 49920};

ErrorKind kindOf(int32_t number, const std::string& message) {
  if (number == kLockTimeout) return ErrorKind::LockTimeout;
  if (number == kBabelfishUnnumbered && message.find("due to lock timeout") != std::string::npos) {
    return ErrorKind::LockTimeout;
  }
  const auto isIn = [&](const auto& sorted) {
    return std::binary_search(sorted.begin(), sorted.end(), number);
  };
  return isIn(kTransient) || isIn(kDisturbed) ? ErrorKind::Transient : ErrorKind::Failed;
}

}  // namespace

ServerError::ServerError(int32_t number, const std::string& message)
    : Error(kindOf(number, message), message), number_(number) {}

}  // namespace waybill::tds
