#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/endpoint.h"
#include "core/table_name.h"
#include "core/time_zone.h"
#include "core/value_rules.h"
#include "core/window.h"
#include "ports/gate.h"
#include "ports/server.h"

namespace waybill {

/// What the user said about one source column.
struct ColumnOptions {
  std::string name;  ///< In the source.
  bool exclude = false;
  std::string rename;  ///< The name in the target, if it differs.
  std::string type;    ///< The target's SQL type, as typed.
  bool asJson = false;
  bool asText = false;  ///< A new column is text, in the form of docs/types.md.
  uint32_t length = 0;  ///< Characters or bytes in a new string column. 0: as the source declares.
  ValueRules rules;
};

struct Limits {
  static constexpr uint64_t kMiB = uint64_t{1} << 20;

  uint32_t maxRows = 65'536;
  uint64_t maxBytes = 16 * kMiB;
  /// Unset: a row above `kLoneRowBytes` travels in a chunk of its own.
  std::optional<uint64_t> maxRowBytes;
  static constexpr uint64_t kLoneRowBytes = kMiB;
  uint32_t maxPending = 2;
  uint32_t parallelism = 4;
  std::optional<uint64_t> maxTotalEncodedBytes;
  uint32_t maxStagingTables = 1024;
  std::optional<uint64_t> stageAllocatedBytesStopThreshold;
  uint64_t memoryLimit = 1024 * kMiB;
};

enum class Verification { Content, Count };

/// One load, fully resolved: nothing in it depends on the clock or the environment any more.
struct LoadJob {
  std::string name;
  std::string runId;  ///< Empty unless the user gave one.

  Endpoint source;
  TableName sourceTable;    ///< Unused if there is a query.
  std::string sourceQuery;  ///< The user's own SELECT.
  bool sourceFinal = false;
  bool lockSource = false;
  bool quietSource = false;

  Endpoint target;
  TableName targetTable;
  TableDesign design;         ///< The user's choices for a table that is created. Only streams use its key.
  uint32_t stringLength = 0;  ///< For new string columns whose source declares none. 0: no limit.
  bool exclusiveWriter = false;
  std::optional<GenerationRules> generations;
  /// Names a source column. Unset: the whole table is replaced.
  std::optional<Window> window;
  bool requireEmptyTarget = false;  ///< `copy` without `--replace` or a window.
  TimeZone timeZone;                ///< What columns without a zone hold.

  std::vector<ColumnOptions> columns;
  ValueRules rules;  ///< For columns that do not say otherwise.
  std::vector<Gate> gates;
  Limits limits;
  Verification verification = Verification::Content;
  std::chrono::milliseconds lockTimeout{60'000};
  /// Without a run id, an unfinished run is resumed only if its snapshot is younger than this.
  std::chrono::milliseconds resumeMaxAge{3'600'000};
  /// A run that shows no sign of life for this long may be taken over.
  std::chrono::milliseconds lease{60'000};

  SourceOptions sourceOptions() const;
  SinkOptions sinkOptions() const { return {targetTable, lockTimeout, exclusiveWriter, generations}; }
};

}  // namespace waybill
