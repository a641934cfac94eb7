#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/endpoint.h"
#include "core/error.h"

namespace waybill::manifest {

/// A value may be a secret, so messages name the option and never repeat its value.
struct Option {
  std::string name;
  std::string value;
  std::optional<Database> onlyFor;  ///< If set, other databases pass over it.
};

/// A connection as a URL or a set of variables gives it: decoded, but unchecked and without defaults.
struct ConnectionParts {
  std::string scheme;
  std::string address;  ///< The host, with an instance and a port if it has them.
  std::string port;     ///< If given apart from the address.
  std::string database;
  std::string user;
  Secret password;
  std::vector<Option> options;
};

/// Checks the parts and fills in the defaults. `assumed` is the database if there is no scheme.
/// The result means nothing if problems were added.
Endpoint buildEndpoint(const ConnectionParts& parts, std::optional<Database> assumed, Problems& problems);

}  // namespace waybill::manifest
