#include <fmt/core.h>

#include "manifest/sections.h"
#include "manifest/text.h"
#include "manifest/values.h"

namespace waybill::manifest {
namespace {

/// Nothing if it is wrong, or if it depends on a value that the run does not have.
std::optional<Instant> readBound(std::string_view text, const Field& where, const RunValues& run) {
  if (where.reported()) return std::nullopt;
  const RunValues::Rendered rendered = run.render(text, where);
  if (rendered.hasStandIn) return std::nullopt;
  const std::optional<Instant> bound = parseInstant(trim(rendered.text));
  if (!bound) where.complain(fmt::format("must be {}, not {}", kTimeForm, show(rendered.text)));
  return bound;
}

struct Bounds {
  std::optional<Instant> start;
  std::optional<Instant> end;
};

/// A backfill replaces exactly its steps. With a lookback it would replace rows outside its interval, or
/// leave gaps.
Bounds readStep(const Field& window, const RunValues& run) {
  const Bounds step{readBound("{{ data_interval_start }}", window, run),
                    readBound("{{ data_interval_end }}", window, run)};
  for (const auto& [field, bound] :
       {std::pair(window["start"], step.start), std::pair(window["end"], step.end)}) {
    if (field.given() && readBound(field.text(), field, run) != bound)
      field.complain("does not go with --step, which sets each window; remove it");
  }
  return step;
}

Bounds readBounds(const Field& window, const RunValues& run) {
  const Field start = window["start"];
  const Field end = window["end"];
  const Field lookback = window["lookback"];
  const bool rolling = lookback.given() || window["anchor"].given();
  if (run.inBackfill()) return readStep(window, run);
  if (start.given() || end.given()) {
    if (rolling) window.complain("takes start and end, or anchor and lookback, not both");
    if (start.given() && end.given())
      return {readBound(start.text(), start, run), readBound(end.text(), end, run)};
    if (!rolling) window.complain("needs both start and end");
    return {};
  }
  Bounds bounds;
  if (!rolling) bounds.start = readBound("{{ data_interval_start }}", window, run);
  bounds.end = readBound("{{ data_interval_end }}", window, run);
  if (rolling && !lookback.given()) lookback.complain("is required with anchor");
  if (const auto span = lookback.durationWithUnit(); span && bounds.end) {
    bounds.start = Instant{bounds.end->nanos - Int128{span->count()} * (kNanosPerSecond / 1000)};
    if (bounds.start < parseInstant("0001-01-01")) lookback.complain("reaches back before the year 1");
  }
  return bounds;
}

}  // namespace

std::optional<Window> readWindow(const Field& strategy, const RunValues& run) {
  const Field mode = strategy["mode"];
  const Field window = strategy["window"];
  if (mode.reported()) return std::nullopt;
  if (mode.text() != "partition_replace") {
    if (window.given())
      window.complain("needs mode: partition_replace; full_refresh replaces the whole table");
    return std::nullopt;
  }
  if (!window.given()) {
    window.complain("is required for partition_replace");
    return std::nullopt;
  }
  if (!window["column"].given()) window["column"].complain("is required");
  const auto [start, end] = readBounds(window, run);
  if (!start || !end) return Window{.column = window["column"].text()};
  if (*start >= *end) {
    window.complain(fmt::format("is empty: its start {} is not before its end {}", formatInstant(*start),
                                formatInstant(*end)));
  }
  return Window{window["column"].text(), *start, *end};
}

void checkQueryCoversWindow(const Field& query, const Window& window, const RunValues& run) {
  const auto valueOf = [&](std::string_view token) {
    const bool used = query.text().find(token) != std::string::npos;
    return used ? readBound(fmt::format("{{{{ {} }}}}", token), query, run) : std::nullopt;
  };
  if (window.start == window.end) return;
  const bool startsEarlier = window.start < valueOf("data_interval_start").value_or(window.start);
  if (!startsEarlier && window.end <= valueOf("data_interval_end").value_or(window.end)) return;
  query.complain(fmt::format(
      "uses data_interval_{}, but the window [{}, {}) reaches beyond it, so rows would be deleted and "
      "not loaded again; leave that filter out, since the window selects the rows",
      startsEarlier ? "start" : "end", formatInstant(window.start), formatInstant(window.end)));
}

}  // namespace waybill::manifest
