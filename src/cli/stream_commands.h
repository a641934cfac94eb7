#pragma once

#include "cli/commands.h"
#include "replicate/replicate_job.h"
#include "sets/servers.h"

// Each command gives its exit code, or throws an Error.

namespace waybill::cli {

/// What `replicate`, `plan` and `status` take instead of a manifest. As typed.
struct StreamArguments {
  TableArguments tables;
  std::string backend;
  std::string mode;
  std::string captureInstance;
  std::optional<uint64_t> batchRows;
  std::string pollInterval;
  std::string pipeline;
  std::string key;
};

/// The job that a command's arguments or a manifest's streams describe. Both throw ErrorKind::Usage.
replicate::ReplicateJob streamsOf(const StreamArguments& arguments, sets::Servers& servers,
                                  const Cancellation& cancellation);
replicate::ReplicateJob streamsOf(const sets::LoadSet& set, sets::Servers& servers,
                                  const Cancellation& cancellation);

using MakeStreams = std::function<replicate::ReplicateJob(sets::Servers&)>;

int replicateCommand(const MakeStreams& make, const FollowArguments& arguments, const OutputOptions& output,
                     const Cancellation& cancellation);

enum class StreamView { Plan, Status };

int inspectStreams(const MakeStreams& make, StreamView view, bool resnapshot, Format format,
                   const Cancellation& cancellation);

/// Nothing if the manifest describes loads. Throws if the flags are for the other kind.
std::optional<MakeStreams> streamsIn(const sets::LoadSet& set, const ManifestArguments& arguments,
                                     const Cancellation& cancellation);

}  // namespace waybill::cli
