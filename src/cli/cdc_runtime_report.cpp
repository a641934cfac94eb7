#include <fmt/core.h>

#include <filesystem>

#include "cli/cdc_runtime.h"
#include "cli/json.h"

namespace waybill::cli {
namespace {

/// In the order in which the Markdown lists them.
using Metrics = std::vector<std::pair<std::string, Json>>;
using Codes = std::vector<std::string>;

Json objectOf(const Metrics& metrics) {
  Json object = Json::object();
  for (const auto& [name, value] : metrics) object[name] = value;
  return object;
}

/// As Python prints it, between backticks that the value cannot close.
std::string codeOf(const Json& value) {
  std::string text = value.is_string()    ? value.get<std::string>()
                     : value.is_boolean() ? (value.get<bool>() ? "True" : "False")
                     : value.is_null()    ? ""
                                          : value.dump();
  std::ranges::replace_if(
      text, [](unsigned char letter) { return letter < ' ' || letter == 0x7F; }, ' ');
  std::string fence = "`";
  while (text.find(fence) != std::string::npos) fence += '`';
  return fmt::format("{0}{1}{2}{1}{0}", fence, fence.size() > 1 ? " " : "", text);
}

std::string bulletsOf(const Metrics& facts) {
  std::string list;
  for (const auto& [label, value] : facts) list += fmt::format("- {}: {}\n", label, codeOf(value));
  return list;
}

std::string bulletsOf(const Codes& codes) {
  std::string list;
  for (const std::string& code : codes) list += fmt::format("- {}\n", codeOf(code));
  return codes.empty() ? "- none\n" : list;
}

class TickReport {
 public:
  TickReport(const CdcRuntimeArguments& arguments, const CdcRuntimeTick& tick)
      : arguments_(arguments),
        tick_(tick),
        table_(tick.progress),
        read_(tick.events + table_.skipped),
        isDurable_(read_ > 0 && table_.batches > 0),
        applied_(isDurable_ ? tick.events : 0),
        deleted_(isDurable_ ? tick.deletions : 0) {
    metrics_ = {{"total_events", read_}, {"unique_events", read_},
                {"duplicate_events", 0}, {"max_changes", arguments.maxChanges},
                {"poison_events", 0},    {"clean_events", read_}};
    if (isDurable_) {
      ofSink_ = sinkMetrics(table_.target.describe(), {{"artifact_rows", applied_},
                                                       {"duplicate_events_skipped", table_.skipped},
                                                       {"batch_hash", tick.batchHash}});
    } else if (table_.failure && read_ > 0) {
      ofSink_ = sinkMetrics(arguments.targetDataset, {{"error", table_.failure->what()}});
      blockers_ = {"clickhouse_cdc_apply.failed", "cdc_runtime.sink_not_durable"};
    }
    metrics_.insert(metrics_.end(), ofSink_.begin(), ofSink_.end());
    if (table_.failure && blockers_.empty()) {
      blockers_ = {"cdc_runtime.failed"};
      metrics_.emplace_back("error", table_.failure->what());
    }
    if (!table_.failure && read_ == 0) warnings_ = {"cdc_runtime.empty_batch"};
  }

  Json json() const {
    const std::filesystem::path directory =
        (std::filesystem::path(arguments_.directory) / "").lexically_normal();
    return {{"schema_version", "dpone.cdc_runtime_run.v1"},
            {"stream", streamJson()},
            {"start_offset", offsetJson(table_.startOffset)},
            {"next_offset", offsetJson(table_.offset)},
            {"high_watermark", orNull(table_.offset)},
            {"rows_read", read_},
            {"rows_applied", applied_},
            {"rows_deleted", deleted_},
            {"committed", isDurable_ && blockers_.empty()},
            {"passed", blockers_.empty()},
            {"blockers", blockers_},
            {"warnings", warnings_},
            {"metrics", objectOf(metrics_)},
            {"sink_receipt", receiptJson()},
            {"poison_quarantine", nullptr},
            {"output_dir", directory.has_parent_path() ? directory.parent_path().string() : "."},
            {"json_path", (directory / "cdc_runtime_run.json").lexically_normal().string()},
            {"markdown_path", (directory / "cdc_runtime_run.md").lexically_normal().string()}};
  }

  std::string markdown() const {
    Metrics metrics;
    for (const auto& [name, value] : metrics_) metrics.emplace_back(codeOf(name), value);
    const Metrics facts{{"Pipeline", arguments_.pipeline},
                        {"Route", tick_.identity.routeId()},
                        {"Stream", tick_.identity.streamId()},
                        {"Passed", blockers_.empty()},
                        {"Committed", isDurable_ && blockers_.empty()},
                        {"Rows read", read_},
                        {"Rows applied", applied_},
                        {"Rows deleted", deleted_}};
    const Metrics offsets{{"Start", orNull(table_.startOffset)},
                          {"Next", orNull(table_.offset)},
                          {"High watermark", orNull(table_.offset)}};
    return fmt::format(
        "# CDC runtime run\n\n{}\n## Offsets\n\n{}\n## Blockers\n\n{}\n## Warnings\n\n{}\n## Metrics\n\n{}",
        bulletsOf(facts), bulletsOf(offsets), bulletsOf(blockers_), bulletsOf(warnings_), bulletsOf(metrics));
  }

 private:
  static Metrics sinkMetrics(const std::string& dataset, Metrics more) {
    more.insert(
        more.begin(),
        {{"sink", "clickhouse"}, {"target_dataset", dataset}, {"apply_mode", "clickhouse_append_cdc_log"}});
    return more;
  }

  Json offsetJson(const std::optional<std::string>& token) const {
    if (!token) return nullptr;
    return {{"backend", arguments_.backend}, {"token", *token}, {"snapshot_complete", true}};
  }

  Json streamJson() const {
    return {{"pipeline_name", arguments_.pipeline},
            {"source", "mssql"},
            {"sink", "clickhouse"},
            {"strategy", "cdc"},
            {"backend", arguments_.backend},
            {"source_schema", arguments_.source.schema},
            {"source_table", arguments_.source.name},
            {"source_dataset", arguments_.source.describe()},
            {"target_dataset", arguments_.targetDataset},
            {"unique_key", arguments_.uniqueKey},
            {"route_id", tick_.identity.routeId()},
            {"route_colon_id", "mssql:clickhouse:cdc"},
            {"stream_id", tick_.identity.streamId()}};
  }

  Json receiptJson() const {
    if (ofSink_.empty()) return nullptr;
    return {{"passed", isDurable_},
            {"durable", isDurable_},
            {"rows_applied", applied_},
            {"rows_deleted", deleted_},
            {"blockers", isDurable_ ? Codes() : Codes{blockers_.at(0)}},
            {"warnings", Codes()},
            {"metrics", objectOf(ofSink_)},
            {"artifact_uri", "clickhouse://" + table_.target.describe()}};
  }

  const CdcRuntimeArguments& arguments_;
  const CdcRuntimeTick& tick_;
  const replicate::TableProgress& table_;
  const uint64_t read_;
  const bool isDurable_;
  const uint64_t applied_;
  const uint64_t deleted_;
  Metrics metrics_;
  Metrics ofSink_;
  Codes blockers_;
  Codes warnings_;
};

}  // namespace

std::string cdcRuntimeReport(const CdcRuntimeArguments& arguments, const CdcRuntimeTick& tick,
                             Format format) {
  const TickReport report(arguments, tick);
  return format == Format::Json ? toText(report.json()) : report.markdown();
}

}  // namespace waybill::cli
