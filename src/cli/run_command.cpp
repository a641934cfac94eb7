#include <fmt/core.h>

#include <filesystem>
#include <fstream>

#include "cli/commands.h"
#include "cli/load_summary.h"
#include "cli/progress_line.h"
#include "cli/wiring.h"
#include "core/random_key.h"
#include "load/load.h"

namespace waybill::cli {
namespace {

/// Whoever watches the folder sees the old file or the whole new one.
void replaceFile(const std::filesystem::path& path, const std::string& contents) {
  const std::filesystem::path draft = path.string() + "." + randomKey();
  std::ofstream file(draft);
  file << contents;
  file.close();
  std::error_code error;
  if (file) std::filesystem::rename(draft, path, error);
  if (file && !error) return;
  std::filesystem::remove(draft, error);
  throw Error(ErrorKind::Failed, fmt::format("the evidence could not be written to {}", path.string()));
}

void makeDirectory(const std::string& directory) {
  std::error_code error;
  std::filesystem::create_directories(directory, error);
  if (error)
    throw Error(ErrorKind::Usage,
                fmt::format("--output-dir {} cannot be made: {}", directory, error.message()));
}

}  // namespace

int loadAndReport(const LoadJob& job, const ManifestArguments* manifest, const OutputOptions& output,
                  const Cancellation& cancellation) {
  const auto render = [&](const LoadReport& report, Format format) {
    return format == Format::Json ? loadJson(job, manifest, report) : loadSummary(job, report, format);
  };
  const auto sourceServer = serverAt(job.source);
  const auto source = sourceServer->source(job.sourceOptions(), cancellation);
  const auto targetServer = serverAt(job.target);
  const auto sink = targetServer->sink(job.sinkOptions(), cancellation);
  if (!output.directory.empty()) makeDirectory(output.directory);

  LoadObserver observer;
  observer.saveEvidence = [&](const LoadReport& report) {
    if (output.directory.empty()) return;
    replaceFile(std::filesystem::path(output.directory) / "run.json", render(report, Format::Json));
    replaceFile(std::filesystem::path(output.directory) / "run.md", render(report, Format::Markdown));
  };
  LoadReport report;
  {
    ProgressLine progress(observer.progress, output.quiet);
    observer.note = [&](const std::string& message) { progress.note(message); };
    report = runLoad(job, *source, *sink, observer, cancellation);
  }

  for (const std::string& warning : report.warnings) printMessage("warning: " + warning);
  if (!report.failure) {
    printResult(render(report, output.format));
    return kDone;
  }
  printMessage(fmt::format("error: {}\n{}", report.failure->message, report.failure->advice));
  try {
    if (output.format != Format::Text) printResult(render(report, output.format));
    observer.saveEvidence(report);
  } catch (const Error& second) {
    if (second.what() != report.failure->message) printMessage(fmt::format("warning: {}", second.what()));
  }
  return exitCodeFor(report.failure->kind);
}

int runCommand(const ManifestArguments& arguments, const OutputOptions& output,
               const Cancellation& cancellation) {
  const LoadJob job = manifest::readManifest(arguments.path, arguments.invocation, manifest::Purpose::Run,
                                             manifest::processEnvironment());
  return loadAndReport(job, &arguments, output, cancellation);
}

}  // namespace waybill::cli
