#include "cli/compare_report.h"

#include <fmt/core.h>

#include <algorithm>

#include "cli/json.h"
#include "core/number_text.h"
#include "core/text_list.h"
#include "load/claims.h"
#include "load/load_plan.h"

namespace waybill::cli {
namespace {

constexpr BothSides<const char*> kSideNames = {"source", "target"};

std::string_view statusOf(const CompareOutcome& outcome) {
  return !outcome.comparison ? "error" : outcome.comparison->equal ? "equal" : "different";
}

BothSides<std::string> addressesOf(const LoadJob& job) {
  return {describeSource(job), job.target.describe() + " " + job.targetTable.describe()};
}

std::vector<std::string> namesAt(const Comparison& comparison, const std::vector<size_t>& positions) {
  std::vector<std::string> names;
  names.reserve(positions.size());
  for (const size_t position : positions) names.push_back(comparison.columns.at(position));
  return names;
}

std::string listOf(const std::vector<std::string>& items) {
  std::string list;
  for (const std::string& item : items) appendItem(list, item);
  return list;
}

Json sampleJson(const Comparison& comparison, const SampleRow& sample) {
  Json json = {{"differing_columns", namesAt(comparison, sample.differing)}, {"copies", nullptr}};
  for (const Side side : {kSourceSide, kTargetSide}) {
    Json& row = json[kSideNames.at(side)];
    for (size_t i = 0; i < sample.values.at(side).size(); ++i)
      row[comparison.columns.at(i)] = sample.values.at(side)[i];
    if (sample.differing.empty()) json["copies"][kSideNames.at(side)] = sample.copies.at(side);
  }
  return json;
}

Json outcomeJson(const CompareOutcome& outcome) {
  Json json = {{"status", statusOf(outcome)},
               {"equal", nullptr},
               {"error", nullptr},
               {"window", windowJson(scopeOf(outcome.job.load))}};
  for (const Side side : {kSourceSide, kTargetSide})
    json[kSideNames.at(side)]["table"] = addressesOf(outcome.job.load).at(side);
  if (outcome.error) json["error"] = outcome.error->what();
  if (!outcome.comparison) return json;

  const Comparison& comparison = *outcome.comparison;
  for (const Side side : {kSourceSide, kTargetSide}) {
    json[kSideNames.at(side)].update({{"rows", comparison.digests.at(side).rows},
                                      {"digest", formatHex(comparison.digests.at(side).sum)},
                                      {"own_columns", comparison.onlyIn.at(side)}});
  }
  json.update({{"equal", comparison.equal},
               {"digest_version", Digest::kVersion},
               {"columns", comparison.columns},
               {"key", namesAt(comparison, comparison.key)},
               {"differing_columns", namesAt(comparison, comparison.differing)},
               {"samples", Json::array()},
               {"notes", comparison.notes}});
  for (const SampleRow& sample : comparison.samples)
    json["samples"].push_back(sampleJson(comparison, sample));
  return json;
}

std::string describeSample(const Comparison& comparison, const SampleRow& sample) {
  const auto& [inSource, inTarget] = sample.values;
  std::string text;
  if (sample.differing.empty()) {
    const std::vector<std::string>& values = inSource.empty() ? inTarget : inSource;
    for (size_t i = 0; i < values.size(); ++i) appendItem(text, comparison.columns.at(i) + " = " + values[i]);
    return fmt::format("{} in the source, {} in the target: {}", formatCount(sample.copies[kSourceSide]),
                       formatCount(sample.copies[kTargetSide]), text);
  }
  std::string key;
  for (const size_t i : comparison.key) appendItem(key, comparison.columns.at(i) + " = " + inSource.at(i));
  for (const size_t i : sample.differing) {
    appendItem(text,
               fmt::format("{} is {} in the source and {} in the target", comparison.columns.at(i),
                           inSource.at(i), inTarget.at(i)),
               "; ");
  }
  return fmt::format("where {}: {}", key, text);
}

void describeComparison(Page& page, const CompareJob& job, const Comparison& comparison) {
  page.title(fmt::format("{} and {} {}", comparison.tables[kSourceSide], comparison.tables[kTargetSide],
                         comparison.equal ? "are equal" : "differ"));
  Page::Rows sides{{"side", "table", "rows", "digest"}};
  Page::Rows facts{
      {"compared", fmt::format("{} columns of {}", comparison.columns.size(), scopeOf(job.load).describe())}};
  for (const Side side : {kSourceSide, kTargetSide}) {
    const Digest& digest = comparison.digests.at(side);
    sides.push_back({kSideNames.at(side), addressesOf(job.load).at(side), formatCount(digest.rows),
                     formatHex(digest.sum)});
    if (!comparison.onlyIn.at(side).empty())
      facts.push_back(
          {fmt::format("only the {} has", kSideNames.at(side)), listOf(comparison.onlyIn.at(side))});
  }
  if (!comparison.differing.empty())
    facts.push_back({"columns that differ", listOf(namesAt(comparison, comparison.differing))});
  page.table(sides);
  page.facts(facts);
  std::vector<std::string> samples;
  samples.reserve(comparison.samples.size());
  for (const SampleRow& sample : comparison.samples) samples.push_back(describeSample(comparison, sample));
  if (!samples.empty()) page.paragraph("Some of the rows that differ:");
  page.list(samples);
  for (const std::string& note : comparison.notes) page.paragraph(note);
}

void describeAll(Page& page, const std::vector<CompareOutcome>& outcomes) {
  const auto count = [&](std::string_view status) { return std::ranges::count(outcomes, status, statusOf); };
  page.title(fmt::format("{} equal, {} different, {} not compared", count("equal"), count("different"),
                         count("error")));
  Page::Rows rows{{"source", "target", "result", "source rows", "target rows"}};
  for (const CompareOutcome& outcome : outcomes) {
    const auto rowsOf = [&](Side side) {
      return outcome.comparison ? formatCount(outcome.comparison->digests.at(side).rows) : "";
    };
    const LoadJob& job = outcome.job.load;
    rows.push_back({job.sourceQuery.empty() ? job.sourceTable.describe() : "source.query",
                    job.targetTable.describe(), std::string(statusOf(outcome)), rowsOf(kSourceSide),
                    rowsOf(kTargetSide)});
  }
  page.table(rows);
}

}  // namespace

std::string compareReport(const std::vector<CompareOutcome>& outcomes, bool many, Format format) {
  if (format == Format::Json && !many) return toText(outcomeJson(outcomes.at(0)));
  if (format == Format::Json) {
    Json tables = Json::array();
    for (const CompareOutcome& outcome : outcomes) tables.push_back(outcomeJson(outcome));
    const bool equal = std::ranges::all_of(
        outcomes, [](const CompareOutcome& outcome) { return statusOf(outcome) == "equal"; });
    return toText({{"equal", equal}, {"tables", tables}});
  }
  Page page(format);
  if (many) describeAll(page, outcomes);
  for (const CompareOutcome& outcome : outcomes) {
    if (outcome.comparison && !(many && outcome.comparison->equal))
      describeComparison(page, outcome.job, *outcome.comparison);
  }
  return page.text();
}

}  // namespace waybill::cli
