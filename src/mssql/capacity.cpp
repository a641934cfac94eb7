#include "mssql/capacity.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "mssql/sql.h"
#include "mssql/tds/server_error.h"

namespace waybill::mssql {
namespace {

constexpr uint64_t kPageBytes = 8192;
enum FileType : int { kData = 0, kLog = 1 };

// Without NOLOCK the second statement would wait for any stage that is being created or dropped.
constexpr std::string_view kFilesAndStages =
    "SELECT file_id, type, size, max_size, growth, FILEPROPERTY(name, 'SpaceUsed') AS used, "
    "CAST(DATABASEPROPERTYEX(DB_NAME(), 'MaxSizeInBytes') AS bigint) AS quota FROM sys.database_files; IF "
    "@p2 IS NOT NULL SELECT SUM(a.total_pages) AS pages FROM sys.tables t WITH "
    "(NOLOCK) JOIN sys.partitions p WITH (NOLOCK) ON p.object_id = t.object_id JOIN sys.allocation_units a "
    "WITH (NOLOCK) ON a.container_id = p.partition_id WHERE t.schema_id = SCHEMA_ID(@p1) AND t.name LIKE @p2";

constexpr std::string_view kVolumes =
    "SELECT f.file_id, v.available_bytes FROM sys.database_files f CROSS APPLY "
    "sys.dm_os_volume_stats(DB_ID(), f.file_id) v";

/// Ends with the volume of each file: none if the login may not ask, or the server has no volumes.
Results readSpace(Link& link, const Parameters& parameters) {
  try {
    return link.queryAll(fmt::format("{}; {}", kFilesAndStages, kVolumes), parameters);
  } catch (const tds::ServerError& error) {
    if (error.kind() != ErrorKind::Failed || !link.connection().isOpen()) throw;
  }
  Results results = link.queryAll(kFilesAndStages, parameters);
  results.emplace_back();
  return results;
}

/// Unused space inside the files of one type, and what they may grow by. Nothing if that has no known end.
std::optional<uint64_t> freeBytes(const std::vector<TextRow>& files,
                                  const std::map<int64_t, uint64_t>& volumes, FileType type,
                                  bool usedSpaceIsReused) {
  std::optional<uint64_t> total;
  std::set<uint64_t> countedVolumes;
  for (const TextRow& file : files) {
    if (file.number("type") != type) continue;
    const int64_t size = file.number("size");
    uint64_t growth = file.flag("growth") ? UINT64_MAX : 0;
    if (const int64_t most = file.number("max_size"); most >= 0) {
      growth = std::min(growth, std::max<int64_t>(most - size, 0) * kPageBytes);
    }
    if (const auto volume = volumes.find(file.number("file_id"));
        volume != volumes.end() && volume->second < growth) {
      // Files that report the same free space share a volume.
      growth = countedVolumes.insert(volume->second).second ? volume->second : 0;
    }
    if (growth == UINT64_MAX) return std::nullopt;
    total = total.value_or(0) + growth +
            std::max<int64_t>(size - (usedSpaceIsReused ? 0 : file.number("used")), 0) * kPageBytes;
  }
  return total;
}

/// Azure SQL Database adds data files as they fill up, so only its quota counts. Hyperscale's is -1.
std::optional<uint64_t> freeOfQuota(const std::vector<TextRow>& files) {
  int64_t free = files.at(0).number("quota");
  if (free <= 0) return std::nullopt;
  for (const TextRow& file : files) {
    if (file.number("type") == kData) free -= file.number("used") * static_cast<int64_t>(kPageBytes);
  }
  return std::max<int64_t>(free, 0);
}

}  // namespace

Capacity readCapacity(Link& link, const DatabaseInfo& database, const std::string& runKey) {
  Capacity capacity;
  if (database.dialect == Dialect::Babelfish) return capacity;
  const Results results =
      readSpace(link, {text(kOwnSchema), runKey.empty() ? text(std::nullopt) : text(stagePattern(runKey))});
  std::map<int64_t, uint64_t> volumes;
  for (const TextRow& row : results.at(results.size() - 1)) {
    if (!row.isNull("available_bytes")) volumes[row.number("file_id")] = row.number("available_bytes");
  }
  const std::vector<TextRow>& files = results.at(0);
  const bool hasQuota = !files.empty() && !files[0].isNull("quota");
  capacity.freeDataBytes = hasQuota ? freeOfQuota(files) : freeBytes(files, volumes, kData, false);
  capacity.freeLogBytes = freeBytes(files, volumes, kLog, database.simpleRecovery);
  if (!runKey.empty()) capacity.stageBytes = results.at(1).at(0).number("pages") * kPageBytes;
  return capacity;
}

}  // namespace waybill::mssql
