#include <fmt/core.h>

#include "core/error.h"
#include "manifest/choices.h"
#include "manifest/sections.h"
#include "manifest/table_name_parser.h"
#include "manifest/text.h"

namespace waybill::manifest {
namespace {

/// `defaultName` stands in for a name that is left out.
TableName readTable(const Field& table, const std::string& defaultName) {
  if (!table.isText())
    return {table["schema"].text(), table["name"].given() ? table["name"].text() : defaultName};
  try {
    return parseTableName(table.text());
  } catch (const Error& error) {
    table.explain(error.what());
    return {};
  }
}

bool namesTable(const Field& table) {
  return table.isText() || table.reported() || table["name"].given();
}

/// A key of `source` that may also stand under its `options`.
Field sourceKey(const Field& source, std::string_view key) {
  return eitherOf(source[key], source["options"][key]);
}

void readSource(const Field& source, const RunValues& run, LoadJob& job) {
  const Field query = sourceKey(source, "query");
  const Field final = sourceKey(source, "final");
  job.sourceFinal = readFlagUnless(final, objectToFinal(job.source.kind));
  job.lockSource = readFlagUnless(sourceKey(source, "lock"), objectToReadMode(job.source.kind));
  job.quietSource = readFlagUnless(sourceKey(source, "quiet"), objectToReadMode(job.source.kind));
  if (!query.given()) {
    if (!namesTable(source["table"])) source.complain("needs a table with a name, or a query");
    return;
  }
  if (source["table"].given()) source.complain("takes table or query, not both");
  if (job.sourceFinal) final.complain("applies to a table; write FINAL in the query");
  const Field sql = query.isText() ? query : query["sql"];
  job.sourceQuery = run.renderSql(sql);
  if (job.sourceQuery.empty() && !query["sql_file"].reported()) sql.complain("needs a SELECT");
  if (job.window) checkQueryCoversWindow(sql, *job.window, run);
}

TimeZone readTimeZone(const Field& general, const Field& ofWindow) {
  const auto read = [](const Field& field) -> std::optional<TimeZone> {
    if (!field.isText()) return std::nullopt;
    std::optional<TimeZone> zone = TimeZone::find(field.text());
    if (!zone) field.complain("must be an IANA zone such as UTC or Europe/Berlin, not " + show(field.text()));
    return zone;
  };
  const std::optional<TimeZone> first = read(general);
  const std::optional<TimeZone> second = read(ofWindow);
  if (first && second && first->name() != second->name()) {
    ofWindow.complain(fmt::format("is {}, but timezone is {}; keep one", second->name(), first->name()));
  }
  return first.value_or(second.value_or(TimeZone()));
}

/// What `status` and `abort` need.
void readTarget(const Field& root, const Environment& environment, LoadJob& job) {
  const Field source = root["source"];
  const Field sink = root["sink"];
  job.sourceTable = readTable(source["table"], "");
  if (!sink.given()) return sink.complain("is required");
  job.target = readEndpoint(sink, isStream(sink["strategy"]) ? Database::ClickHouse : Database::SqlServer,
                            environment);
  job.targetTable = readTable(sink["table"], job.sourceTable.name);
  if (!namesTable(sink["table"]) && !namesTable(source["table"])) {
    sink["table"].complain("needs a name when the source has no table");
  }
}

void readLoad(const Field& root, const RunValues& run, const Environment& environment, LoadJob& job) {
  const Field strategy = root["sink"]["strategy"];
  job.window = readWindow(strategy, run);
  if (const Field source = root["source"]; source.given()) {
    job.source =
        readEndpoint(source, isStream(strategy) ? Database::SqlServer : Database::ClickHouse, environment);
    readSource(source, run, job);
  } else {
    source.complain("is required");
  }
  job.timeZone = readTimeZone(root["timezone"], strategy["window"]["timezone"]);
  readColumns(root, job);
  readDesign(root["sink"], job);
  job.design.key = strategy["unique_key"].texts();
  job.gates = readGates(root["quality"]["gates"], run);
  job.limits = readLimits(root);
  if (root["verify"].text() == "count") job.verification = Verification::Count;
}

}  // namespace

void checkName(const Field& field, const std::string& selector) {
  const std::string name = field.text();
  if (!field.given()) {
    field.complain("is required");
  } else if (!isWord(name, "_.-") || name.size() > 64) {
    field.complain("must be at most 64 ASCII letters, digits and _ . -");
  } else if (!selector.empty() && selector != name) {
    field.complain(fmt::format("is '{}', which --selector {} does not match", name, show(selector)));
  }
}

LoadJob readJob(const Field& root, const Invocation& invocation, Purpose purpose,
                const Environment& environment, Report& report) {
  LoadJob job{.name = root["name"].text()};
  job.runId = invocation.runId;
  job.lockTimeout = root["lock_timeout"].duration().value_or(job.lockTimeout);
  job.resumeMaxAge = root["resume_max_age"].duration().value_or(job.resumeMaxAge);
  job.lease = root["lease"].duration().value_or(job.lease);
  readTarget(root, environment, job);
  if (purpose != Purpose::Inspect || isStream(root["sink"]["strategy"]))
    readLoad(root, RunValues(invocation, purpose, environment, report), environment, job);
  return job;
}

}  // namespace waybill::manifest
