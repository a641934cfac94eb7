#include "manifest/connection_id.h"

#include <fmt/core.h>

#include <cctype>

#include "manifest/airflow_connection.h"
#include "manifest/text.h"

namespace waybill::manifest {
namespace {

/// Upper case, with `_` for each other character.
std::string variableForm(std::string_view id) {
  std::string form;
  for (const unsigned char c : id) form += std::isalnum(c) != 0 ? static_cast<char>(std::toupper(c)) : '_';
  return form;
}

/// Ends in `_`. dpone, unlike Airflow, makes one underscore of several.
std::string fieldStem(std::string_view id) {
  const std::string form = variableForm(id);
  std::string stem;
  for (const std::string_view word : split(form, '_')) stem.append(word).append("_");
  return stem;
}

std::string airflowVariable(std::string_view id) {
  return "AIRFLOW_CONN_" + variableForm(id);
}

std::optional<ConnectionParts> readFields(std::string_view id, const Environment& environment) {
  const auto rawField = [&](std::string_view name) {
    for (const std::string_view prefix : {"DPONE_CONN_", "", "DPONE_"}) {
      if (const auto value = environment(fmt::format("{}{}{}", prefix, fieldStem(id), name))) return *value;
    }
    return std::string();
  };
  const auto field = [&](std::string_view name) { return std::string(trim(rawField(name))); };
  ConnectionParts parts{.scheme = field("TYPE"),
                        .address = field("HOST"),
                        .port = field("PORT"),
                        .database = field("DATABASE"),
                        .user = field("USERNAME"),
                        .password = Secret(rawField("PASSWORD"))};
  if (parts.address.empty()) return std::nullopt;
  if (parts.user.empty()) parts.user = field("USER");
  for (const std::string_view name :
       {"TLS", "CA", "TIMEOUT", "CONNECT_TIMEOUT", "SEND_RECEIVE_TIMEOUT", "QUERY_TIMEOUT", "SECURE",
        "SETTINGS", "ENCRYPT", "TRUST_SERVER_CERTIFICATE", "HOST_NAME_IN_CERTIFICATE", "INSTANCE",
        "BROWSER_PORT", "ACCESS_TOKEN"}) {
    if (const std::string value = field(name); !value.empty())
      parts.options.push_back({std::string(name), value});
  }
  // Other programs set these for other databases too, as in CLICKHOUSE_SSL.
  for (const std::string_view name : {"SSL", "SSL_MODE", "SSL_CA", "SSL_VERIFY_SERVER_CERT"}) {
    if (const std::string value = field(name); !value.empty())
      parts.options.push_back({std::string(name), value, Database::MariaDb});
  }
  return parts;
}

}  // namespace

bool isConnectionId(std::string_view text) {
  return text.size() <= 128 && isWord(text, "_.-");
}

std::optional<ConnectionParts> findConnection(std::string_view id, ConnectionStore store,
                                              const Environment& environment) {
  std::optional<ConnectionParts> parts;
  if (store != ConnectionStore::Airflow) parts = readFields(id, environment);
  if (!parts && store != ConnectionStore::Fields) {
    const std::string variable = airflowVariable(id);
    const std::string value = environment(variable).value_or("");
    try {
      if (!value.empty()) parts = parseAirflowConnection(value);
    } catch (const Error& error) {
      throw Error(error.kind(), variable + ": " + error.what());
    }
  }
  if (!parts) return std::nullopt;
  // To dpone, 0 means "not set" in these two.
  if (parts->port == "0") parts->port.clear();
  std::erase_if(parts->options, [](const Option& option) {
    return squash(option.name) == "querytimeout" && option.value == "0";
  });
  return parts;
}

std::string describeVariables(std::string_view id, ConnectionStore store) {
  std::string fields =
      fmt::format("DPONE_CONN_{}HOST (with _USERNAME, _PASSWORD and _DATABASE)", fieldStem(id));
  if (store == ConnectionStore::Fields) return fields;
  return store == ConnectionStore::Airflow ? airflowVariable(id) : fields + " or " + airflowVariable(id);
}

ConnectionParts partsOfId(const std::string& id, const std::string& type, const Environment& environment) {
  if (!isConnectionId(id)) {
    throw Error(ErrorKind::Usage, "an id may hold only letters, digits and _ . -; a URL goes under url");
  }
  ConnectionStore store = ConnectionStore::Any;
  if (type == "env") store = ConnectionStore::Fields;
  if (type == "airflow") store = ConnectionStore::Airflow;
  if (auto parts = findConnection(id, store, environment)) return std::move(*parts);
  throw Error(ErrorKind::Usage,
              fmt::format("no connection '{}' is set; set {}", id, describeVariables(id, store)));
}

}  // namespace waybill::manifest
