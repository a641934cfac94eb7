#include "ports/table_journal.h"

#include <fmt/core.h>

#include <array>

#include "ports/journal_row.h"

namespace waybill {
namespace {

std::string presenceLock(const std::string& runKey, int64_t fence) {
  return fmt::format("waybill:run:{}:{}", runKey, fence);
}

TextRow cell(std::string column, std::string value) {
  TextRow row;
  row.add(std::move(column), std::move(value));
  return row;
}

}  // namespace

TextRow TableJournal::ofTarget(std::string column, std::string value) const {
  TextRow values = cell("target_schema", target_.schema);
  values.add("target_table", target_.name);
  values.add(std::move(column), std::move(value));
  return values;
}

std::vector<RunRecord> TableJournal::runs(size_t closedRuns) {
  std::vector<RunRecord> runs;
  for (const TextRow& row : selectRuns(ofTarget("is_closed", "0"), 0)) runs.push_back(runFrom(row));
  if (closedRuns == 0) return runs;
  for (const TextRow& row : selectRuns(ofTarget("is_closed", "1"), closedRuns)) runs.push_back(runFrom(row));
  return runs;
}

bool TableJournal::ownerIsConnected(const RunRecord& run, std::chrono::milliseconds grace) {
  return isHeld(presenceLock(run.key, run.fence), grace);
}

RunRecord TableJournal::add(const RunRecord& run) {
  showPresence(presenceLock(run.key, run.fence));
  insertRun(rowOf(target_, run));
  return find(run.key).value();
}

std::optional<RunRecord> TableJournal::takeOver(const RunRecord& run, const std::string& owner,
                                                std::chrono::milliseconds lease) {
  showPresence(presenceLock(run.key, run.fence + 1));
  TextRow values = cell("fence", std::to_string(run.fence + 1));
  values.add("owner", owner);
  values.add("lease_ms", std::to_string(lease.count()));
  return updateRun(run, values, {}) ? find(run.key) : std::nullopt;
}

bool TableJournal::update(const RunRecord& run, RunState from, const std::optional<std::string>& evidence) {
  TextRow values = cell("state", std::string(nameOf(run.state)));
  values.add("retries", std::to_string(run.retries));
  values.add("error", run.error.empty() ? std::nullopt : std::optional(run.error));
  values.add("is_closed", run.closed ? "1" : "0");
  if (evidence) values.add("evidence", evidence);
  return updateRun(run, values, std::array{run.state, from});
}

bool TableJournal::heartbeat(const RunRecord& run) {
  regainPresence();
  return updateRun(run, cell("retries", std::to_string(run.retries)), {});
}

std::optional<RunRecord> TableJournal::find(const std::string& runKey) {
  const std::vector<TextRow> rows = selectRuns(cell("run_key", runKey), 0);
  return rows.empty() ? std::nullopt : std::optional(runFrom(rows[0]));
}

std::optional<Receipt> TableJournal::receiptOfRun(const std::string& runKey) {
  const std::vector<TextRow> rows = selectReceipts(cell("run_key", runKey));
  return rows.empty() ? std::nullopt : std::optional(receiptFrom(rows[0]));
}

std::optional<Receipt> TableJournal::receiptOfRunId(const std::string& runId) {
  // A server's comparison may ignore letter case and trailing spaces.
  for (const TextRow& row : selectReceipts(ofTarget("run_id", runId))) {
    if (row.text("run_id") == runId) return receiptFrom(row);
  }
  return std::nullopt;
}

}  // namespace waybill
