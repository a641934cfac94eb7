#include "manifest/connections.h"

#include <fmt/core.h>

#include "manifest/choices.h"
#include "manifest/connection_id.h"
#include "manifest/text.h"
#include "manifest/url.h"

namespace waybill::manifest {
namespace {

ConnectionParts findParts(std::string_view argument, const Environment& environment) {
  if (isUrl(argument)) return parseUrl(argument);
  if (isConnectionId(argument)) {
    const std::optional<std::string> value = environment(std::string(argument));
    if (value && isUrl(trim(*value))) return parseUrl(*value);
    if (auto parts = findConnection(argument, ConnectionStore::Any, environment)) return std::move(*parts);
    if (value) {
      throw Error(ErrorKind::Usage,
                  fmt::format("the variable {} must hold a URL that starts with {}", argument, kSchemes));
    }
  }
  // Whatever it is, it may be a password in the wrong place.
  throw Error(
      ErrorKind::Usage,
      "a connection must be a URL (clickhouse://user:password@host/database, mssql://... or mariadb://...), "
      "the name of "
      "a variable that holds one, or an id for which DPONE_CONN_<ID>_HOST or AIRFLOW_CONN_<ID> is set");
}

}  // namespace

Endpoint resolveEndpoint(std::string_view argument, std::optional<Database> assumed,
                         const Environment& environment) {
  Problems problems;
  Endpoint endpoint = buildEndpoint(findParts(trim(argument), environment), assumed, problems);
  problems.throwIfAny();
  return endpoint;
}

Endpoint resolveConnection(const std::string& id, const std::string& type, Database assumed,
                           const Environment& environment) {
  Problems problems;
  Endpoint endpoint = buildEndpoint(partsOfId(id, type, environment), assumed, problems);
  problems.throwIfAny();
  return endpoint;
}

}  // namespace waybill::manifest
