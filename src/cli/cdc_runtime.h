#pragma once

#include "cli/commands.h"
#include "replicate/event_log.h"
#include "replicate/replicate.h"

namespace waybill::cli {

/// The flags of dpone's `ops cdc-runtime-run`, as typed.
struct CdcRuntimeArguments {
  std::string backend;
  std::string pipeline;
  TableName source;
  std::string targetDataset;
  std::vector<std::string> uniqueKey;
  std::vector<std::string> changeTrackingKey;
  std::string sourceConnection;
  std::string sinkConnection;
  std::string credentialsSource = "env";
  TableName state = replicate::ReplicateJob().offsetTable;
  std::string captureInstance;
  uint64_t maxChanges = 10'000;
  std::string directory = ".dpone/cdc-runtime/latest";
};

/// What one tick did.
struct CdcRuntimeTick {
  replicate::LogIdentity identity;
  replicate::TableProgress progress;
  uint64_t events = 0;  ///< Those that were handed to the log, whether or not they were committed.
  uint64_t deletions = 0;
  std::string batchHash;
};

/// dpone's cdc_runtime_run.json, or else its .md.
std::string cdcRuntimeReport(const CdcRuntimeArguments& arguments, const CdcRuntimeTick& tick, Format format);

int cdcRuntimeCommand(const CdcRuntimeArguments& arguments, Format format, const Cancellation& cancellation);

}  // namespace waybill::cli
