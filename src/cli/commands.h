#pragma once

#include <string>
#include <vector>

#include "cli/page.h"
#include "core/cancellation.h"
#include "core/error.h"
#include "load/load_job.h"
#include "manifest/manifest.h"
#include "sets/servers.h"

// Each command gives its exit code, or throws an Error.

namespace waybill::cli {

inline constexpr int kDone = 0;
inline constexpr int kFailed = 1;

constexpr int exitCodeFor(ErrorKind kind) {
  return kind == ErrorKind::Usage ? 2 : kind == ErrorKind::Interrupted ? 130 : kFailed;
}

struct OutputOptions {
  Format format = Format::Text;
  std::string directory;  ///< Where a load also writes its evidence. Empty: nowhere.
  bool quiet = false;     ///< No progress line.
  bool list = false;      ///< Loads are listed instead of performed.
  bool plan = false;      ///< Loads are planned instead of performed.
};

/// How streams are run. As typed.
struct FollowArguments {
  bool follow = false;
  bool resnapshot = false;
  std::string logFormat;
  std::string metricsAddress;
  std::string metricsFile;

  bool operator==(const FollowArguments&) const = default;
};

struct ManifestArguments {
  std::string path;
  manifest::Invocation invocation;
  FollowArguments follow;
};

/// What `copy` and `compare` take instead of a manifest. As typed; empty or 0 where a flag was not given.
struct TableArguments {
  std::string sourceUrl;
  std::string sourceTable;
  std::string targetUrl;
  std::string targetTable;
  manifest::Invocation invocation;
  bool replace = false;
  bool final = false;
  bool lockSource = false;
  bool quietSource = false;
  bool exclusiveWriter = false;
  std::string rounding;
  std::string offsets;
  std::string zeroDates;
  std::string emptyStrings;
  std::vector<std::string> exclude;
  std::vector<std::string> asText;
  std::vector<std::string> asJson;
  std::vector<std::string> orderBy;
  std::string partitionBy;
  std::string engine;
  uint32_t stringLength = 0;
  std::string windowColumn;
  std::string timeZone;
  uint32_t parallelism = 0;
  std::string verify;
  std::string memoryLimit;
  std::string lockTimeout;
  std::string resumeMaxAge;
};

struct CompareArguments {
  TableArguments tables;  ///< Without a source table, its source URL is a manifest's path.
  std::string key;
  size_t samples = 5;
};

int copyCommand(const TableArguments& arguments, const OutputOptions& output,
                const Cancellation& cancellation);
int runCommand(const ManifestArguments& arguments, const OutputOptions& output,
               const Cancellation& cancellation);
int planCommand(const ManifestArguments& arguments, Format format, const Cancellation& cancellation);
/// What `plan` and `copy --plan` share.
int planLoads(const sets::LoadSet& set, sets::Servers& servers, Format format,
              const Cancellation& cancellation);
/// With a `table`, these two take `arguments.path` for the target's URL.
int statusCommand(const ManifestArguments& arguments, const std::string& table, Format format,
                  const Cancellation& cancellation);
int abortCommand(const ManifestArguments& arguments, const std::string& table, Format format,
                 const Cancellation& cancellation);
int compareCommand(const CompareArguments& arguments, Format format, const Cancellation& cancellation);
int pingCommand(const std::string& url, Format format, const Cancellation& cancellation);

}  // namespace waybill::cli
