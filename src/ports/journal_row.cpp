#include "ports/journal_row.h"

#include <fmt/core.h>

#include "core/error.h"

namespace waybill {
namespace {

std::optional<std::string> unlessEmpty(const std::string& text) {
  return text.empty() ? std::nullopt : std::optional(text);
}

/// Window bounds are text, since no column type holds nanoseconds over all years.
TextRow commonRow(const std::string& key, const TableName& target, const std::string& runId,
                  const std::string& job, const Scope& scope) {
  const std::optional<Window>& window = scope.window;
  TextRow row;
  row.add("run_key", key);
  row.add("format_version", std::to_string(kJournalFormat));
  row.add("target_schema", target.schema);
  row.add("target_table", target.name);
  row.add("run_id", runId);
  row.add("job", job);
  row.add("window_column", unlessEmpty(window ? window->column : ""));
  row.add("window_start", unlessEmpty(window ? formatInstant(window->start) : ""));
  row.add("window_end", unlessEmpty(window ? formatInstant(window->end) : ""));
  row.add("time_zone", scope.timeZone);
  return row;
}

Scope checkedScope(const TextRow& row) {
  if (row.number("format_version") != kJournalFormat) {
    throw Error(
        ErrorKind::Failed,
        fmt::format("the journal has a run in format {}, and this waybill knows format {}; upgrade waybill",
                    row.number("format_version"), kJournalFormat));
  }
  Scope scope{.timeZone = row.text("time_zone")};
  if (!row.isNull("window_column")) {
    scope.window = Window{row.text("window_column"), row.time("window_start"), row.time("window_end")};
  }
  return scope;
}

}  // namespace

TextRow rowOf(const TableName& target, const RunRecord& run) {
  TextRow row = commonRow(run.key, target, run.runId, run.job, run.scope);
  row.add("job_hash", run.jobHash);
  row.add("state", std::string(nameOf(run.state)));
  row.add("fence", std::to_string(run.fence));
  row.add("owner", run.owner);
  row.add("lease_ms", std::to_string(run.lease.count()));
  row.add("retries", std::to_string(run.retries));
  row.add("is_closed", run.closed ? "1" : "0");
  row.add("error", unlessEmpty(run.error));
  return row;
}

TextRow rowOf(const TableName& target, const Receipt& receipt) {
  TextRow row = commonRow(receipt.runKey, target, receipt.runId, receipt.job, receipt.scope);
  row.add("source", receipt.source);
  row.add("row_count", std::to_string(receipt.rows));
  row.add("removed_rows", unlessEmpty(receipt.removedRows ? std::to_string(*receipt.removedRows) : ""));
  row.add("digest", unlessEmpty(receipt.digest));
  row.add("digest_version", std::to_string(receipt.digestVersion));
  return row;
}

RunRecord runFrom(const TextRow& row) {
  const Scope scope = checkedScope(row);
  const std::optional<RunState> state = runStateNamed(row.text("state"));
  if (!state)
    throw Error(ErrorKind::Failed, "the journal has a run in the unknown state " + row.text("state"));
  return {.key = row.text("run_key"),
          .runId = row.text("run_id"),
          .job = row.text("job"),
          .jobHash = row.text("job_hash"),
          .scope = scope,
          .state = *state,
          .fence = row.number("fence"),
          .owner = row.text("owner"),
          .lease = std::chrono::milliseconds(row.number("lease_ms")),
          .retries = static_cast<uint64_t>(row.number("retries")),
          .error = row.text("error"),
          .closed = row.flag("is_closed"),
          .startedAt = row.time("started_at"),
          .heartbeatAt = row.time("heartbeat_at"),
          .readAt = row.time("read_at")};
}

Receipt receiptFrom(const TextRow& row) {
  Receipt receipt{.runKey = row.text("run_key"),
                  .runId = row.text("run_id"),
                  .job = row.text("job"),
                  .source = row.text("source"),
                  .scope = checkedScope(row),
                  .rows = static_cast<uint64_t>(row.number("row_count")),
                  .digest = row.text("digest"),
                  .digestVersion = static_cast<int>(row.number("digest_version")),
                  .snapshotAt = row.time("snapshot_at"),
                  .publishedAt = row.time("published_at")};
  if (!row.isNull("removed_rows")) receipt.removedRows = row.number("removed_rows");
  return receipt;
}

}  // namespace waybill
