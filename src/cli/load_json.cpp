#include "cli/load_json.h"

#include "cli/build_info.h"
#include "cli/load_summary.h"
#include "core/number_text.h"
#include "load/claims.h"

namespace waybill::cli {
namespace {

constexpr std::array<const char*, 5> kRecoveryNames = {"none", "reextract_required", "resumed", "finished",
                                                       "already_published"};
constexpr std::array<const char*, 3> kTargetStateNames = {"unchanged", "published", "unknown"};

Json phasesJson(const AllPhaseTimes& phases) {
  Json json;
  for (size_t i = 0; i < phases.size(); ++i) {
    json[std::string(kPhaseNames[i])] = {{"wall_seconds", phases[i].wallSeconds},
                                         {"worker_seconds", phases[i].workerSeconds},
                                         {"parallelism", orNull(phases[i].parallelism())},
                                         {"peak_workers", phases[i].peakWorkers}};
  }
  return json;
}

bool wasPublishedEarlier(const LoadReport& report) {
  return report.recovery == Recovery::Finished || report.recovery == Recovery::AlreadyPublished;
}

const char* statusOf(const LoadReport& report) {
  return report.failure ? "failed" : wasPublishedEarlier(report) ? "skipped" : "published";
}

Json ownFields(const LoadJob& job, const LoadReport& report) {
  const Evidence& evidence = report.evidence;
  Json chunks = Json::array();
  uint64_t attempts = 0;
  for (const ChunkReceipt& chunk : evidence.chunks) {
    attempts += chunk.attempt;
    chunks.push_back({{"ordinal", chunk.ordinal},
                      {"stage", chunk.stage},
                      {"attempt", chunk.attempt},
                      {"rows", chunk.digest.rows},
                      {"bytes", chunk.bytes},
                      {"digest", evidence.hashed ? Json(formatHex(chunk.digest.sum)) : Json()}});
  }
  Json gates = Json::array();
  for (const GateResult& gate : evidence.gates) {
    gates.push_back({{"id", gate.id},
                     {"status", gate.passed     ? "passed"
                                : gate.blocking ? "failed"
                                                : "warning"},
                     {"finding", gate.finding}});
  }
  return {
      {"route", {{"source", describeSource(job)}, {"target", job.target.describe() + " " + report.target}}},
      {"servers", {{"source", orNull(evidence.sourceVersion)}, {"target", orNull(report.targetVersion)}}},
      {"target", report.target},
      {"status", statusOf(report)},
      {"window", windowJson(report.scope)},
      {"recovery", kRecoveryNames.at(static_cast<size_t>(report.recovery))},
      {"target_state", targetStateName(report.targetState)},
      {"receipt", report.receipt ? receiptJson(*report.receipt) : Json()},
      {"rows", report.receipt ? report.receipt->rows : evidence.total.rows},
      {"digest", report.receipt ? orNull(report.receipt->digest) : Json()},
      {"bytes", evidence.bytes()},
      {"chunks", evidence.chunks.size()},
      {"chunk_attempts", attempts},
      {"chunk_receipts", chunks},
      {"stages", evidence.digestsByStage().size()},
      {"retries", report.retries},
      {"peak_stage_bytes", orNull(report.peakStageBytes)},
      {"threshold_overshoot_bytes", report.overshootBytes},
      {"workers",
       {{"configured", job.limits.parallelism},
        {"allowed", report.workers},
        {"observed", report.phases.at(static_cast<size_t>(Phase::Stage)).peakWorkers}}},
      {"phases", phasesJson(report.phases)},
      {"bottleneck", orNull(std::string(bottleneckOf(report)))},
      {"gates", gates},
      {"warnings", report.warnings},
      {"advice", report.failure ? Json(report.failure->advice) : Json()}};
}

}  // namespace

std::string loadJson(const LoadJob& job, const ManifestArguments* manifest, const LoadReport& report) {
  const bool loaded = report.targetState == TargetState::Published && !wasPublishedEarlier(report);
  const bool extracted = !bottleneckOf(report).empty();
  RunFields run{.process = job.name,
                .runId = report.runId,
                .insertedRows = loaded ? report.evidence.total.rows : 0,
                .finalRows = report.receipt ? report.receipt->rows : 0,
                .extractedRows = extracted ? report.evidence.total.rows : 0,
                .seconds = report.seconds};
  if (report.failure) run.errors.push_back(report.failure->message);
  return runJson(run, manifest, ownFields(job, report));
}

std::string runJson(const RunFields& run, const ManifestArguments* manifest, Json own) {
  const Json result = {{"status", run.errors.empty() ? "success" : "error"},
                       {"inserted_rows", run.insertedRows},
                       {"updated_rows", 0},
                       {"final_rows", run.finalRows},
                       {"extracted_rows", run.extractedRows},
                       {"duration_seconds", run.seconds},
                       {"errors", run.errors}};
  Json json = {{"manifest", manifest == nullptr ? Json() : Json(manifest->path)},
               {"process", run.process},
               {"selector", manifest == nullptr ? Json() : orNull(manifest->invocation.selector)},
               {"run_id", orNull(run.runId)},
               {"passed", run.errors.empty()},
               {"attempts", 1},
               {"max_attempts", 1},
               {"retry_backoff_seconds", 0},
               {"result", result}};
  own.update({{"version", kVersion}, {"commit", kCommit}, {"peak_memory_bytes", peakMemoryBytes()}});
  json["waybill"] = std::move(own);
  return toText(json);
}

Json receiptJson(const Receipt& receipt) {
  return {{"run_key", receipt.runKey},
          {"run_id", receipt.runId},
          {"job", receipt.job},
          {"source", receipt.source},
          {"window", windowJson(receipt.scope)},
          {"rows", receipt.rows},
          {"removed_rows", orNull(receipt.removedRows)},
          {"digest", orNull(receipt.digest)},
          {"digest_version", receipt.digestVersion},
          {"snapshot_at", formatInstant(receipt.snapshotAt)},
          {"published_at", formatInstant(receipt.publishedAt)}};
}

const char* targetStateName(TargetState state) {
  return kTargetStateNames.at(static_cast<size_t>(state));
}

}  // namespace waybill::cli
