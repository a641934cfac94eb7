#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "manifest/connection_parts.h"
#include "manifest/environment.h"

namespace waybill::manifest {

/// Which variables to look in.
enum class ConnectionStore { Any, Fields, Airflow };

bool isConnectionId(std::string_view text);

/// Reads dpone's `DPONE_CONN_<ID>_<FIELD>` and its legacy forms or, if they name no host,
/// `AIRFLOW_CONN_<ID>`. Nothing if neither is set. Throws ErrorKind::Usage if Airflow's variable is
/// malformed.
std::optional<ConnectionParts> findConnection(std::string_view id, ConnectionStore store,
                                              const Environment& environment);

/// The variables of which one must be set for `findConnection` to succeed, for a message.
std::string describeVariables(std::string_view id, ConnectionStore store);

/// `type` is `env`, `airflow`, or empty for either. Throws ErrorKind::Usage if there is no such connection.
ConnectionParts partsOfId(const std::string& id, const std::string& type, const Environment& environment);

}  // namespace waybill::manifest
