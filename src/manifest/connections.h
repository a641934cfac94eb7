#pragma once

#include <optional>
#include <string_view>

#include "core/endpoint.h"
#include "manifest/environment.h"

namespace waybill::manifest {

/// Resolves a command-line argument: a URL, the name of a variable that holds one, or a connection id.
/// `assumed` is the database of a connection id whose variables do not say.
/// Throws ErrorKind::Usage; the message never repeats a password or token.
Endpoint resolveEndpoint(std::string_view argument, std::optional<Database> assumed,
                         const Environment& environment);

/// The same for a connection id alone, of the `type` `env` or `airflow`.
Endpoint resolveConnection(const std::string& id, const std::string& type, Database assumed,
                           const Environment& environment);

}  // namespace waybill::manifest
