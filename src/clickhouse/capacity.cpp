#include "clickhouse/capacity.h"

#include "clickhouse/layout.h"

namespace waybill::clickhouse {

Capacity readCapacity(Link& link, const std::string& runKey) {
  std::string prefix = stageTable(runKey, 0).name;
  prefix.pop_back();
  Query query{
      "SELECT (SELECT sum(total_bytes) FROM system.tables WHERE database = {database:String} AND "
      "startsWith(name, {prefix:String})) AS staged",
      {{"database", std::string(kOwnDatabase)}, {"prefix", prefix}}};
  // Object storage shows the largest number that there is.
  const std::string freeSpace =
      ", (SELECT least(sum(toUInt128(unreserved_space)), 1000000000000000000) FROM system.disks) AS free";
  try {
    const TextRow row = link.queryRow({query.sql + freeSpace, query.parameters});
    return {.stageBytes = row.number("staged"), .freeDataBytes = row.number("free")};
  } catch (const ServerError& error) {
    if (!error.deniesAccess()) throw;
  }
  return {.stageBytes = link.queryRow(query).number("staged")};
}

}  // namespace waybill::clickhouse
