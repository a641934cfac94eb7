#include "load/evidence.h"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "core/number_text.h"

namespace waybill {
namespace {

using nlohmann::json;

constexpr int kFormatVersion = 1;

UInt128 parseHex(const std::string& digits) {
  if (digits.size() != 32 || digits.find_first_not_of("0123456789abcdef") != std::string::npos)
    throw std::invalid_argument("a digest is not 32 hex digits");
  return UInt128{std::stoull(digits.substr(0, 16), nullptr, 16)} << 64 |
         std::stoull(digits.substr(16), nullptr, 16);
}

Digest digestOf(const json& object) {
  return {object.at("rows").get<uint64_t>(), parseHex(object.at("digest"))};
}

Evidence read(const json& document) {
  if (document.at("format_version") != kFormatVersion || document.at("digest_version") != Digest::kVersion) {
    throw std::invalid_argument("a later waybill wrote it");
  }
  Evidence evidence{.runKey = document.at("run_key"),
                    .jobHash = document.at("job_hash"),
                    .source = document.at("source"),
                    .sourceVersion = document.at("source_version"),
                    .targetExisted = document.at("target_existed"),
                    .targetShape = document.at("target_shape"),
                    .hashed = document.at("hashed"),
                    .chunkCount = document.at("chunk_count"),
                    .total = digestOf(document)};
  for (const json& column : document.at("columns"))
    evidence.columns.push_back({column.at("name"), column.at("type")});
  if (const auto design = document.find("design"); design != document.end()) {
    evidence.design = {design->at("key"), design->at("key_is_unique"), design->at("order_by"),
                       design->at("partition_by"), design->at("engine")};
  }
  if (!document.at("window_column").is_null())
    evidence.windowColumn = document.at("window_column").get<size_t>();
  if (evidence.windowColumn.value_or(0) >= evidence.columns.size())
    throw std::invalid_argument("a column is missing");
  for (const json& chunk : document.at("chunks")) {
    evidence.chunks.push_back(
        {chunk.at("ordinal"), chunk.at("stage"), chunk.at("attempt"), chunk.at("bytes"), digestOf(chunk)});
  }
  for (const json& gate : document.at("gates")) {
    evidence.gates.push_back({gate.at("id"), gate.at("passed"), gate.at("blocking"), gate.at("finding")});
  }
  return evidence;
}

}  // namespace

void Evidence::checkComplete() const {
  Digest sum;
  for (uint64_t ordinal = 0; ordinal < std::max<uint64_t>(chunkCount, chunks.size()); ++ordinal) {
    if (ordinal >= chunks.size() || ordinal >= chunkCount || chunks[ordinal].ordinal != ordinal) {
      throw Error(ErrorKind::Failed,
                  fmt::format("the chunk receipts have ordinal {} missing or twice", ordinal));
    }
    sum += chunks[ordinal].digest;
  }
  if (sum != total)
    throw Error(ErrorKind::Failed, "the chunk receipts do not add up to what the source sent");
}

std::map<uint32_t, Digest> Evidence::digestsByStage() const {
  std::map<uint32_t, Digest> digests;
  for (const ChunkReceipt& chunk : chunks) digests[chunk.stage] += chunk.digest;
  return digests;
}

StagedRows Evidence::stagedRows() const {
  StagedRows staged{.rows = total.rows};
  for (const auto& [stage, digest] : digestsByStage()) staged.stages.push_back(stage);
  return staged;
}

uint64_t Evidence::bytes() const {
  uint64_t bytes = 0;
  for (const ChunkReceipt& chunk : chunks) bytes += chunk.bytes;
  return bytes;
}

std::string Evidence::toJson() const {
  json document = {{"format_version", kFormatVersion},
                   {"digest_version", Digest::kVersion},
                   {"run_key", runKey},
                   {"job_hash", jobHash},
                   {"source", source},
                   {"source_version", sourceVersion},
                   {"target_existed", targetExisted},
                   {"target_shape", targetShape},
                   {"window_column", windowColumn ? json(*windowColumn) : json()},
                   {"hashed", hashed},
                   {"chunk_count", chunkCount},
                   {"rows", total.rows},
                   {"digest", formatHex(total.sum)},
                   {"columns", json::array()},
                   {"chunks", json::array()},
                   {"gates", json::array()}};
  if (design != TableDesign{}) {
    document["design"] = {{"key", design.key},
                          {"key_is_unique", design.keyIsUnique},
                          {"order_by", design.orderBy},
                          {"partition_by", design.partitionBy},
                          {"engine", design.engine}};
  }
  for (const StagedColumn& column : columns)
    document["columns"].push_back({{"name", column.name}, {"type", column.declaredType}});
  for (const ChunkReceipt& chunk : chunks) {
    document["chunks"].push_back({{"ordinal", chunk.ordinal},
                                  {"stage", chunk.stage},
                                  {"attempt", chunk.attempt},
                                  {"bytes", chunk.bytes},
                                  {"rows", chunk.digest.rows},
                                  {"digest", formatHex(chunk.digest.sum)}});
  }
  for (const GateResult& gate : gates) {
    document["gates"].push_back(
        {{"id", gate.id}, {"passed", gate.passed}, {"blocking", gate.blocking}, {"finding", gate.finding}});
  }
  return document.dump(-1, ' ', false, json::error_handler_t::replace);
}

Evidence Evidence::fromJson(const std::string& text) {
  try {
    return read(json::parse(text));
  } catch (const std::exception& error) {
    throw Error(ErrorKind::Failed,
                fmt::format("the journal's evidence for this run cannot be read: {}", error.what()));
  }
}

}  // namespace waybill
