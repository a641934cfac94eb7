#include "cli/set_summary.h"

#include <fmt/core.h>

#include "cli/build_info.h"
#include "cli/json.h"
#include "cli/load_json.h"
#include "cli/load_summary.h"
#include "core/number_text.h"

namespace waybill::cli {
namespace {

using sets::Publication;
using sets::SetReport;
using sets::TableReport;
using sets::TableStatus;

constexpr std::array<const char*, 4> kStatusNames = {"published", "skipped", "failed", "not_started"};

const char* statusName(TableStatus status) {
  return kStatusNames.at(static_cast<size_t>(status));
}

const char* statusOf(const Publication& publication) {
  return statusName(publication.skipped ? TableStatus::Skipped : TableStatus::Published);
}

std::string headline(const sets::LoadSet& set, const SetReport& report) {
  size_t published = 0;
  size_t skipped = 0;
  size_t all = 0;
  for (const TableReport& table : report.tables) {
    published += table.countPublications(false);
    skipped += table.countPublications(true);
    all += table.loads;
  }
  const std::string_view noun = set.backfill ? "window" : "table";
  std::string text = fmt::format("Published {} to {}{} in {:.2f} s", counted(report.countRows(false), "row"),
                                 published == all ? "" : formatCount(published) + " of ", counted(all, noun),
                                 report.seconds);
  if (skipped > 0)
    text += fmt::format("; skipped {} that an earlier run had published", formatCount(skipped));
  if (const size_t failed = report.count(TableStatus::Failed))
    text += fmt::format("; {} failed", formatCount(failed));
  return text;
}

std::vector<std::string> rowOf(const TableReport& table, const Publication& publication) {
  const Receipt& receipt = publication.receipt;
  return {table.target, statusOf(publication), formatCount(receipt.rows), formatInstant(receipt.publishedAt),
          receipt.runKey};
}

Page::Rows loadsOf(const sets::LoadSet& set, const SetReport& report) {
  Page::Rows rows;
  const auto add = [&](std::vector<std::string> row, const std::string& window) {
    row.resize(5, "-");
    if (set.backfill) row.insert(row.begin() + 1, window);
    rows.push_back(std::move(row));
  };
  const auto boundsOf = [](const Scope& scope) {
    return scope.window
               ? fmt::format("{} to {}", formatInstant(scope.window->start), formatInstant(scope.window->end))
               : "all rows";
  };
  add({"target", "result", "rows", "published", "receipt"}, "window");
  for (const TableReport& table : report.tables) {
    for (const Publication& publication : table.publications)
      add(rowOf(table, publication), boundsOf(publication.receipt.scope));
    if (table.failure) add({table.target, "failed"}, table.failedScope ? boundsOf(*table.failedScope) : "-");
    const size_t left = table.loads - table.publications.size() - (table.failure ? 1 : 0);
    if (left > 0) add({table.target, "not started"}, counted(left, "window"));
  }
  return rows;
}

Json tableJson(const TableReport& table) {
  Json loads = Json::array();
  for (const Publication& publication : table.publications)
    loads.push_back({{"status", statusOf(publication)}, {"receipt", receiptJson(publication.receipt)}});
  Json failure;
  if (table.failure) {
    failure = {{"error", table.failure->message},
               {"advice", table.failure->advice},
               {"window", table.failedScope ? windowJson(*table.failedScope) : Json()},
               {"target_state", targetStateName(table.failedState)}};
  }
  return {{"selector", table.selector},
          {"source", table.source},
          {"target", table.target},
          {"status", statusName(table.status())},
          {"rows", table.countRows(false) + table.countRows(true)},
          {"planned_loads", table.loads},
          {"loads", std::move(loads)},
          {"failure", std::move(failure)},
          {"warnings", table.warnings},
          {"seconds", table.seconds}};
}

}  // namespace

std::string setSummary(const sets::LoadSet& set, const SetReport& report, Format format) {
  Page page(format);
  page.title(report.tables.empty() ? "Nothing was loaded" : headline(set, report));
  if (!report.tables.empty()) page.table(loadsOf(set, report));
  std::vector<std::string> remarks;
  for (const TableReport& table : report.tables) {
    if (table.failure) remarks.push_back(table.describeFailure(". "));
    for (const std::string& warning : table.warnings) remarks.push_back(table.target + ": " + warning);
  }
  page.list(remarks);
  if (format == Format::Text) return page.text();
  if (report.failure) page.list({report.failure->message, report.failure->advice});
  page.facts({{"workers", fmt::format("{}, for up to {} at once", report.workers,
                                      counted(report.tablesAtOnce, "table"))},
              {"peak memory", formatBytes(peakMemoryBytes())},
              {"waybill", fmt::format("{} ({})", kVersion, kCommit)}});
  return page.text();
}

std::string setJson(const sets::LoadSet& set, const ManifestArguments* manifest, const SetReport& report) {
  RunFields run{.process = set.name,
                .runId = set.runId,
                .insertedRows = report.countRows(false),
                .finalRows = report.countRows(false) + report.countRows(true),
                .extractedRows = report.countRows(false),
                .seconds = report.seconds};
  Json tables = Json::array();
  for (const TableReport& table : report.tables) {
    tables.push_back(tableJson(table));
    if (table.failure) run.errors.push_back(table.target + ": " + table.failure->message);
  }
  if (report.failure && run.errors.empty()) run.errors.push_back(report.failure->message);
  Json counts;
  for (size_t i = 0; i < kStatusNames.size(); ++i)
    counts[kStatusNames.at(i)] = report.count(static_cast<TableStatus>(i));
  Json own = {{"counts", counts},
              {"resumed_from", report.resumedFrom ? Json(formatInstant(*report.resumedFrom)) : Json()},
              {"workers", {{"configured", report.workers}, {"tables_at_once", report.tablesAtOnce}}},
              {"advice", report.failure ? Json(report.failure->advice) : Json()}};
  own["tables"] = std::move(tables);
  return runJson(run, manifest, std::move(own));
}

}  // namespace waybill::cli
