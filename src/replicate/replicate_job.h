#pragma once

#include <chrono>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "load/load_job.h"

namespace waybill::replicate {

/// The streams of one command, from one server into one.
struct ReplicateJob {
  std::string name;
  Endpoint source;
  Endpoint target;
  Backend backend = Backend::Cdc;
  StreamMode mode = StreamMode::Mirror;
  std::string captureInstance;

  std::vector<TableName> tables;  ///< In the source, with their schemas, as it has them now.
  /// How a table is loaded: its target, with its schema, its columns and its design. Nothing if it is not
  /// followed. It is also asked about tables that are created later, or are gone. Thread-safe.
  /// The design's key is the user's: a log takes it, and a mirror must have it.
  std::function<std::optional<LoadJob>(const TableName&)> loadOf;
  std::vector<std::string> targetSchemas;  ///< All that `loadOf` may name.

  /// The column options are for many tables, so a table need not have the columns that they name.
  bool sharesColumnOptions = false;

  bool follow = false;
  bool resnapshot = false;
  /// dpone's tick: one batch, and no snapshot.
  bool singleTick = false;
  uint64_t batchRows = 500'000;
  std::chrono::milliseconds pollInterval{500};

  /// A log of SQL Server's changes also keeps its offsets there, under the job's name.
  TableName offsetTable{"etl_state", "etl_cdc_offset"};
  /// The user has named the pipeline, so a log goes on from an offset that it finds there.
  bool adoptsOffsets = false;
  /// The stream id names the log without its database, as dpone's does where the user leaves that out.
  bool bareStreamId = false;
  /// Hears the log's rows for each change, before they are committed. May be unset.
  std::function<void(const Batch&)> onEvents;

  uint32_t parallelism = Limits().parallelism;
  uint64_t memoryLimit = Limits().memoryLimit;
  std::chrono::milliseconds lockTimeout{60'000};
  std::chrono::milliseconds lease{60'000};
};

}  // namespace waybill::replicate
