#include "manifest/choices.h"

#include <fmt/core.h>

#include "manifest/text.h"

namespace waybill::manifest {

std::optional<Database> databaseNamed(std::string_view name) {
  const std::string word = squash(name);
  if (contains({"clickhouse", "clickhouses", "ch", "http", "https"}, word)) return Database::ClickHouse;
  if (contains({"mssql", "sqlserver", "microsoftmssql", "odbc"}, word)) return Database::SqlServer;
  if (contains({"mariadb", "mysql"}, word)) return Database::MariaDb;
  return std::nullopt;
}

std::optional<Backend> backendNamed(std::string_view name) {
  if (name == "cdc" || name == "mssql_cdc") return Backend::Cdc;
  if (name == "change-tracking" || name == "mssql_change_tracking") return Backend::ChangeTracking;
  return name == "binlog" ? std::optional(Backend::Binlog) : std::nullopt;
}

std::string_view productName(Database kind) {
  return kind == Database::ClickHouse ? "ClickHouse" : kind == Database::SqlServer ? "SQL Server" : "MariaDB";
}

ValueRules withRules(ValueRules rules, std::string_view rounding, std::string_view offsets,
                     std::string_view zeroDates, std::string_view emptyStrings) {
  if (rounding == "nearest") rules.rounding = Rounding::Nearest;
  if (rounding == "truncate") rules.rounding = Rounding::Truncate;
  if (offsets == "drop") rules.offsets = Offsets::Drop;
  if (offsets == "text") rules.offsets = Offsets::Text;
  if (zeroDates == "null") rules.zeroDates = ZeroDates::Null;
  if (zeroDates == "text") rules.zeroDates = ZeroDates::Text;
  if (emptyStrings == "null") rules.nullsEmptyStrings = true;
  return rules;
}

std::optional<std::string> objectToFinal(Database source) {
  if (source == Database::ClickHouse) return std::nullopt;
  return fmt::format("is for a ClickHouse source, and this one is {}; leave it out", productName(source));
}

std::optional<std::string> objectToReadMode(Database source) {
  if (source != Database::ClickHouse) return std::nullopt;
  return "is for a SQL Server or MariaDB source; ClickHouse is always read by one query, so leave it out";
}

std::optional<std::string> objectToExclusiveWriter(Database target) {
  if (target != Database::SqlServer) return std::nullopt;
  return "is not for a SQL Server target, whose publication locks other writers out; leave it out";
}

}  // namespace waybill::manifest
