#include "sets/servers.h"

#include <fmt/core.h>

#include <tuple>

#include "core/unicode.h"

namespace waybill::sets {
namespace {

auto fieldsOf(const Endpoint& at) {
  return std::tie(at.kind, at.host, at.port, at.instance, at.browserPort, at.database, at.user,
                  at.password.reveal(), at.accessToken.reveal(), at.tls, at.caFile, at.certificateHost,
                  at.connectTimeout, at.timeout, at.settings);
}

}  // namespace

Servers::Entry& Servers::entryOf(const Endpoint& endpoint) {
  for (Entry& entry : entries_) {
    if (fieldsOf(entry.endpoint) == fieldsOf(endpoint)) return entry;
  }
  return entries_.emplace_back(Entry{endpoint, factory_(endpoint)});
}

Server& Servers::at(const Endpoint& endpoint) {
  const std::lock_guard lock(mutex_);
  return *entryOf(endpoint).server;
}

TableName Servers::resolve(const Endpoint& endpoint, TableName table, const Cancellation& cancellation) {
  if (!table.schema.empty()) return table;
  const std::lock_guard lock(mutex_);
  Entry& entry = entryOf(endpoint);
  if (entry.defaultSchema.empty())
    entry.defaultSchema = entry.server->sink({table, endpoint.timeout}, cancellation)->resolveName().schema;
  table.schema = entry.defaultSchema;
  return table;
}

std::string placeOf(const Endpoint& endpoint) {
  Endpoint place = endpoint;
  if (place.host == "127.0.0.1" || place.host == "::1") place.host = "localhost";
  // Elsewhere, the database is the table's schema.
  if (place.kind != Database::SqlServer) place.database.clear();
  return foldCase(place.describe());
}

std::string comparableName(Database kind, const TableName& table) {
  const std::string name = fmt::format("{}:{}{}", table.schema.size(), table.schema, table.name);
  return kind == Database::ClickHouse ? name : foldCase(name);
}

void refuseCopyOntoItself(const LoadJob& job, Servers& servers, const Cancellation& cancellation) {
  const auto same = [&](const TableName& one, const TableName& other) {
    return comparableName(job.target.kind, one) == comparableName(job.target.kind, other);
  };
  if (!job.sourceQuery.empty() || placeOf(job.source) != placeOf(job.target) ||
      !same({"", job.sourceTable.name}, {"", job.targetTable.name}))
    return;
  const TableName source = servers.resolve(job.source, job.sourceTable, cancellation);
  if (!same(source, servers.resolve(job.target, job.targetTable, cancellation))) return;
  throw Error(ErrorKind::Usage,
              fmt::format("{} would be copied onto itself; name another table or schema as the target",
                          source.describe()));
}

}  // namespace waybill::sets
