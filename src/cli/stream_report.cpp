#include "cli/stream_report.h"

#include <fmt/core.h>

#include "cli/json.h"
#include "core/number_text.h"

namespace waybill::cli {
namespace {

using replicate::TableProgress;

Json progressJson(const TableProgress& table) {
  return {{"source", table.source.describe()},
          {"target", table.target.describe()},
          {"stream_id", orNull(table.streamId)},
          {"key", table.key},
          {"state", nameOf(table.state)},
          {"start_offset", orNull(table.startOffset)},
          {"offset", orNull(table.offset)},
          {"snapshots", table.snapshots},
          {"snapshot_rows", table.snapshotRows},
          {"inserts", table.inserts},
          {"updates", table.updates},
          {"deletes", table.deletes},
          {"statements", table.statements},
          {"skipped", table.skipped},
          {"batches", table.batches},
          {"errors", table.errors},
          {"lag_seconds", orNull(lagSecondsOf(table))},
          {"failure", table.failure ? Json(table.failure->what()) : Json()}};
}

}  // namespace

std::string_view nameOf(replicate::StreamState state) {
  constexpr std::array<std::string_view, 7> kNames{"starting",     "snapshotting", "streaming", "caught_up",
                                                   "reconnecting", "dropped",      "failed"};
  return kNames.at(static_cast<size_t>(state));
}

std::optional<double> lagSecondsOf(const TableProgress& table) {
  if (!table.lag || table.state == replicate::StreamState::Dropped) return std::nullopt;
  const auto age =
      std::chrono::floor<std::chrono::milliseconds>(std::chrono::steady_clock::now() - table.lagSeenAt);
  return std::chrono::duration<double>(*table.lag + age).count();
}

std::string streamReport(const std::vector<TableProgress>& tables, Format format) {
  if (format == Format::Json) {
    Json list = Json::array();
    for (const TableProgress& table : tables) list.push_back(progressJson(table));
    return toText({{"tables", std::move(list)}});
  }
  Page::Rows rows{{"Source", "Target", "State", "Snapshot rows", "Inserted", "Updated", "Deleted", "Offset"}};
  for (const TableProgress& table : tables) {
    std::string state(nameOf(table.state));
    std::ranges::replace(state, '_', ' ');
    rows.push_back({table.source.describe(), table.target.describe(), state,
                    table.snapshots == 0 ? "-" : formatCount(table.snapshotRows), formatCount(table.inserts),
                    formatCount(table.updates), formatCount(table.deletes), table.offset.value_or("-")});
  }
  Page page(format);
  page.table(rows);
  return page.text();
}

void StreamLog::event(replicate::Monitor::Event event, const TableProgress& table,
                      const std::string& message) const {
  using Event = replicate::Monitor::Event;
  switch (event) {
    case Event::Snapshot: return write("info", "snapshot", &table, message);
    case Event::Batch: return asJson_ || follows_ ? write("info", "batch", &table, message) : void();
    case Event::SchemaChange: return write("info", "schema_change", &table, message);
    case Event::Warning: return write("warning", "warning", &table, message);
    case Event::Retry: return write("warning", "retry", &table, message);
    case Event::Failure: return write("error", "failure", &table, message);
  }
}

void StreamLog::progress(const TableProgress& table) const {
  if (asJson_) write("info", "progress", &table, "");
}

void StreamLog::write(std::string_view level, std::string_view event, const TableProgress* table,
                      const std::string& message) const {
  if (quiet_ && level == "info") return;
  if (!asJson_) {
    return printMessage(fmt::format("{}{}{}", level == "info" ? "" : fmt::format("{}: ", level),
                                    table == nullptr ? "" : table->source.describe() + ": ", message));
  }
  const auto now = std::chrono::floor<std::chrono::milliseconds>(std::chrono::system_clock::now());
  Json line = table == nullptr ? Json::object() : progressJson(*table);
  line.update({{"time", formatInstant({std::chrono::nanoseconds(now.time_since_epoch()).count()})},
               {"level", level},
               {"event", event},
               {"message", message}});
  printMessage(line.dump(-1, ' ', true, Json::error_handler_t::replace));
}

}  // namespace waybill::cli
