#include <fmt/core.h>

#include "cli/json.h"
#include "cli/stream_commands.h"
#include "replicate/replicate.h"
#include "wiring/server_at.h"

namespace waybill::cli {
namespace {

using replicate::StreamStatus;
using Span = std::optional<std::chrono::milliseconds>;

Json secondsOf(const Span& span) {
  return span ? Json(std::chrono::duration<double>(*span).count()) : Json();
}

std::string describeSpan(const Span& span) {
  if (!span) return "-";
  const double seconds = std::chrono::duration<double>(*span).count();
  if (seconds < 120) return fmt::format("{:.1f} s", seconds);
  if (seconds < 7'200) return fmt::format("{:.0f} min", seconds / 60);
  return seconds < 172'800 ? fmt::format("{:.1f} h", seconds / 3'600)
                           : fmt::format("{:.1f} days", seconds / 86'400);
}

Json statusJson(const StreamStatus& status) {
  Json columns = Json::array();
  for (const auto& [source, sourceType, target, targetType] : status.columns) {
    columns.push_back(
        {{"source", source}, {"source_type", sourceType}, {"target", target}, {"target_type", targetType}});
  }
  return {{"source", status.source.describe()},
          {"target", status.target.describe()},
          {"offset", orNull(status.offset)},
          {"lag_seconds", secondsOf(status.health.lag)},
          {"retention_left_seconds", secondsOf(status.health.retentionLeft)},
          {"owner", orNull(status.owner)},
          {"problems", status.problems.messages()},
          {"notes", status.notes},
          {"columns", std::move(columns)},
          {"create_statement", orNull(status.createStatement)}};
}

void addPlan(Page& page, const StreamStatus& status) {
  page.title(fmt::format("{} into {}: {}", status.source.describe(), status.target.describe(),
                         !status.problems.empty() ? "cannot run"
                         : status.offset          ? "goes on from " + *status.offset
                                                  : "starts with a snapshot"));
  page.list(status.problems.messages());
  Page::Rows mapping{{"Source", "Type", "Target", "Type"}};
  for (const auto& column : status.columns) mapping.emplace_back(column.begin(), column.end());
  if (!status.columns.empty()) page.table(mapping);
  if (!status.createStatement.empty()) page.sql(status.createStatement);
  std::vector<std::string> notes = status.notes;
  if (status.owner) notes.push_back(fmt::format("{} is following it now.", *status.owner));
  page.list(notes);
}

void addStatuses(Page& page, const std::vector<StreamStatus>& statuses) {
  Page::Rows rows{{"Source", "Target", "Offset", "Lag", "Retention left", "Run by"}};
  std::vector<std::string> problems;
  for (const StreamStatus& status : statuses) {
    rows.push_back({status.source.describe(), status.target.describe(), status.offset.value_or("none"),
                    describeSpan(status.health.lag), describeSpan(status.health.retentionLeft),
                    status.owner.value_or("nobody")});
    for (const std::string& message : status.problems.messages())
      problems.push_back(status.source.describe() + ": " + message);
  }
  page.table(rows);
  page.list(problems);
}

}  // namespace

int inspectStreams(const MakeStreams& make, StreamView view, bool resnapshot, Format format,
                   const Cancellation& cancellation) {
  sets::Servers servers(serverAt);
  replicate::ReplicateJob job = make(servers);
  job.resnapshot = resnapshot;
  const std::vector<StreamStatus> statuses =
      replicate::inspect(job, servers.at(job.source), servers.at(job.target), cancellation);
  Problems problems;
  Json tables = Json::array();
  Page page(format);
  for (const StreamStatus& status : statuses) {
    for (const std::string& message : status.problems.messages())
      problems.add(status.source.describe() + ": " + message, status.problems.kind());
    tables.push_back(statusJson(status));
    if (view == StreamView::Plan) addPlan(page, status);
  }
  if (view == StreamView::Status) addStatuses(page, statuses);
  printResult(format != Format::Json ? page.text()
                                     : toText({{"process", job.name},
                                               {"admitted", problems.empty()},
                                               {"problems", problems.messages()},
                                               {"tables", std::move(tables)}}));
  return problems.empty() ? kDone : view == StreamView::Plan ? exitCodeFor(problems.kind()) : kFailed;
}

}  // namespace waybill::cli
