#include "manifest/manifest.h"

#include <fmt/core.h>

#include <filesystem>
#include <memory>

#include "core/number_text.h"
#include "manifest/backfill.h"
#include "manifest/batch.h"
#include "manifest/schema.h"
#include "manifest/schema_check.h"
#include "manifest/sections.h"

namespace waybill::manifest {
namespace {

constexpr size_t kMostLoads = 1'000'000;

/// A manifest and the command that reads it, from which any of its jobs can be made. Thread-safe.
class Jobs {
 public:
  Jobs(std::string path, const Invocation& invocation, Purpose purpose, Environment environment)
      : path_(std::move(path)),
        typed_(invocation),
        invocation_(withVariables(invocation, environment)),
        purpose_(purpose),
        environment_(std::move(environment)),
        document_(loadDocument(path_)),
        backfill_(readBackfill(invocation_.intervalStart, invocation_.intervalEnd, invocation_.step)) {
    if (backfill_ && !invocation.executionDate.empty())
      throw Error(ErrorKind::Usage,
                  "--execution-date does not go with --step, where each window has its own");
    if (isBatch(document_)) batch_.emplace(document_, path_, environment_);
  }

  const std::optional<Batch>& batch() const { return batch_; }
  const std::optional<sets::Backfill>& backfill() const { return backfill_; }

  std::string command() const {
    const std::string times = backfill_ ? describeBackfill(*backfill_)
                                        : fmt::format("{} {} {}", invocation_.intervalStart,
                                                      invocation_.intervalEnd, invocation_.executionDate);
    return fmt::format("run\n{}\n{}\n{}", std::filesystem::path(path_).filename().string(),
                       invocation_.selector, times);
  }

  /// Reports what is wrong with the table's job, for any window. Adds its windows to `loads`.
  LoadJob check(size_t table, Report& report, size_t& loads) const {
    LoadJob job = read(table, whole(), report);
    if (!backfill_ || !job.window || !report.empty()) return job;
    const std::vector<sets::Interval> windows = windowsOf(*backfill_, job.timeZone);
    if (loads += windows.size(); loads > kMostLoads) {
      throw Error(
          ErrorKind::Usage,
          fmt::format("--step makes more than {} windows in all tables together; use a longer step, or "
                      "choose fewer tables with --selector",
                      formatCount(kMostLoads)));
    }
    for (const sets::Interval& window : {windows.front(), windows.back()})
      read(table, invocationFor(window, job.timeZone, invocation_), report);
    return job;
  }

  std::optional<sets::StreamOptions> streamOf(size_t table, Report& report) const {
    Report repeated(path_);
    YamlNode document = batch_ ? batch_->manifestOf(table, repeated) : document_;
    checkAgainstSchema(manifestSchema(), document, repeated);
    return readStream(Field(document, report));
  }

  LoadJob make(size_t table, const std::optional<sets::Interval>& window, const TimeZone& zone) const {
    Report report(path_);
    LoadJob job = read(table, window ? invocationFor(*window, zone, invocation_) : whole(), report);
    report.throwIfAny();
    return job;
  }

 private:
  Invocation whole() const {
    Invocation invocation = typed_;
    if (backfill_) invocation.executionDate = invocation_.intervalStart;
    return invocation;
  }

  LoadJob read(size_t table, const Invocation& invocation, Report& report) const {
    YamlNode document = batch_ ? batch_->manifestOf(table, report) : document_;
    checkAgainstSchema(manifestSchema(), document, report);
    const Field root(document, report);
    if (!batch_) checkName(root["name"], invocation.selector);
    return readJob(root, invocation, purpose_, environment_, report);
  }

  const std::string path_;
  const Invocation typed_;
  const Invocation invocation_;  ///< With the values of the variables.
  const Purpose purpose_;
  const Environment environment_;
  YamlNode document_;
  const std::optional<sets::Backfill> backfill_;
  std::optional<Batch> batch_;
};

}  // namespace

sets::LoadSet readManifest(const std::string& path, const Invocation& invocation, Purpose purpose,
                           const Environment& environment) {
  const auto jobs = std::make_shared<const Jobs>(path, invocation, purpose, environment);
  const std::optional<Batch>& batch = jobs->batch();
  const Batch::Selection selection = batch ? batch->select(invocation.selector) : Batch::Selection{{0}, true};
  sets::LoadSet set{.command = jobs->command(),
                    .runId = invocation.runId,
                    .backfill = jobs->backfill(),
                    .single = selection.single && !jobs->backfill()};
  Report report(path);
  bool hasWindow = false;
  bool isMixed = false;
  size_t loads = 0;
  for (const size_t table : selection.tables) {
    const LoadJob job = jobs->check(table, report, loads);
    const std::optional<sets::StreamOptions> stream = jobs->streamOf(table, report);
    if (set.tables.empty()) set.stream = stream;
    isMixed = isMixed || stream != set.stream;
    hasWindow = hasWindow || job.window;
    set.name = batch ? batch->name() : job.name;
    set.tables.push_back({batch ? batch->selectorOf(table) : job.name,
                          [jobs, table, zone = job.timeZone](const std::optional<sets::Interval>& window) {
                            return jobs->make(table, window, zone);
                          }});
  }
  report.throwIfAny();
  if (isMixed) {
    throw Error(
        ErrorKind::Usage,
        "the streams of one command share sink.strategy.mode and sink.strategy.cdc, and do not go with "
        "loads; choose among the tables with --selector");
  }
  if (set.backfill && !hasWindow) {
    throw Error(ErrorKind::Usage,
                "--step needs a window: set sink.strategy.mode to partition_replace, and window.column");
  }
  return set;
}

}  // namespace waybill::manifest
