#include "manifest/airflow_connection.h"

#include "manifest/json_object.h"
#include "manifest/text.h"
#include "manifest/url.h"

namespace waybill::manifest {
namespace {

std::vector<Option> membersOf(std::string_view json, const std::string& what) {
  std::optional<std::vector<Option>> members = parseJsonObject(json);
  if (!members) throw Error(ErrorKind::Usage, what + " is not a valid JSON object");
  return std::move(*members);
}

ConnectionParts parseJsonForm(std::string_view json) {
  ConnectionParts parts;
  for (const Option& member : membersOf(json, "the connection")) {
    const std::string& name = member.name;
    const std::string& value = member.value;
    if (name == "conn_type") parts.scheme = value;
    if (name == "host") parts.address = value;
    if (name == "port") parts.port = value;
    if (name == "schema") parts.database = value;
    if (name == "login") parts.user = value;
    if (name == "password") parts.password = Secret(value);
    if (name == "extra" && !value.empty()) parts.options.push_back({name, value});
  }
  return parts;
}

}  // namespace

ConnectionParts parseAirflowConnection(std::string_view value) {
  ConnectionParts parts =
      trim(value).starts_with('{') ? parseJsonForm(value) : parseUrl(value, Plus::IsSpace);
  std::vector<Option> options;
  for (const Option& option : parts.options) {
    if (squash(option.name) == "extra") {
      for (const Option& extra : membersOf(option.value, "its extra")) options.push_back(extra);
    } else {
      options.push_back(option);
    }
  }
  std::erase_if(options, [](const Option& option) {
    return contains(
        {"driver", "interface", "transport", "client", "compression", "bcppath", "cursor", "localinfile"},
        squash(option.name));
  });
  parts.options = std::move(options);
  return parts;
}

}  // namespace waybill::manifest
