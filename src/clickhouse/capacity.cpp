#include "clickhouse/capacity.h"

#include "clickhouse/layout.h"

namespace waybill::clickhouse {

Capacity readCapacity(Link& link, const std::string& runKey) {
  const std::string staged = runKey.empty() ? "SELECT 0 AS staged"
                                            : "SELECT (SELECT sum(total_bytes) FROM system.tables WHERE "
                                              "database = 'waybill' AND startsWith(name, " +
                                                  quoteText(stagePrefix(runKey)) + ")) AS staged";
  // Object storage shows the largest number that there is.
  const std::string freeSpace =
      ", least(sum(toUInt128(unreserved_space)), 1000000000000000000) AS free FROM system.disks";
  try {
    const TextRow row = link.queryRow({staged + freeSpace});
    return {.stageBytes = row.number("staged"), .freeDataBytes = row.number("free")};
  } catch (const ServerError& error) {
    if (!error.deniesAccess()) throw;
  }
  return {.stageBytes = runKey.empty() ? 0 : link.queryRow({staged}).number("staged")};
}

}  // namespace waybill::clickhouse
