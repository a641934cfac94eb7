#include "dbt/profile_file.h"

#include <fmt/core.h>

#include <filesystem>

#include "dbt/settings_schema.h"
#include "manifest/choices.h"
#include "manifest/schema_check.h"
#include "manifest/sections.h"

namespace waybill::dbt {
namespace {

using manifest::Field;

/// `quiet` is the same place as `side`, but what is reported through it is dropped.
Endpoint readSide(const Field& side, const Field& quiet, Database kind, bool connects,
                  const manifest::Environment& environment) {
  const bool hasVariables = side["url"].given() != side["connection_id"].given() &&
                            (!side["url"].given() || side["url"].text().find("${") != std::string::npos);
  Endpoint endpoint = manifest::readEndpoint(hasVariables && !connects ? quiet : side, kind, environment);
  if (endpoint.kind != kind) {
    side.complain(
        fmt::format("must be {}, not {}", manifest::productName(kind), manifest::productName(endpoint.kind)));
  }
  return endpoint;
}

Secret serverOf(const Field& side, Endpoint endpoint) {
  if (endpoint.host.empty()) return Secret(side["url"].text() + '\n' + side["connection_id"].text());
  endpoint.database.clear();
  if (endpoint.isLoopback()) endpoint.host = "localhost";
  return Secret(manifest::toLower(endpoint.describe()));
}

Profile readProfile(const Field& root, const Field& quiet, bool connects,
                    const manifest::Environment& environment) {
  if (!root["event_times"].given()) {
    root["event_times"].complain(
        "is required; if the models' event times are UTC, say so with `event_times: UTC`, and otherwise "
        "convert them in the models");
  }
  Profile profile;
  LoadJob& job = profile.job;
  job.source = readSide(root["source"], quiet["source"], Database::SqlServer, connects, environment);
  job.target = readSide(root["sink"], quiet["sink"], Database::ClickHouse, connects, environment);
  job.targetTable.schema = root["sink"]["table"]["schema"].text();
  job.limits = manifest::readLimits(root);
  job.lockTimeout = root["lock_timeout"].duration().value_or(job.lockTimeout);
  job.lease = root["lease"].duration().value_or(job.lease);
  manifest::readDesign(root["sink"], job);
  profile.sourceServer = serverOf(root["source"], job.source);
  profile.targetServer = serverOf(root["sink"], job.target);

  const Field budgets = root["budgets"];
  profile.budgets = {budgets["rows"].count(), budgets["shadow_bytes"].size(),
                     budgets["time"].durationWithUnit()};
  refresh::Retention& kept = profile.retention;
  kept.generations = root["retention"]["generations"].durationWithUnit().value_or(kept.generations);
  kept.images = root["retention"]["images"].durationWithUnit().value_or(kept.images);
  return profile;
}

}  // namespace

ProfileFile readProfileFile(const std::string& path, const std::set<std::string>& connected,
                            const manifest::Environment& environment) {
  ProfileFile file;
  if (std::error_code error; !std::filesystem::exists(path, error)) {
    file.problems.push_back({"profile_file", fmt::format("there is no profile file {}", path),
                             "write one, with `event_times: UTC`, `source` and `sink` for each profile under "
                             "`profiles`, or name it with --profiles"});
    return file;
  }
  manifest::Report report(path);
  try {
    manifest::YamlNode document = manifest::loadDocument(path);
    if (document.find("profiles") == nullptr) {
      throw Error(ErrorKind::Usage,
                  path + " has no key `profiles`; it must be waybill's profile file, not dbt's profiles.yml");
    }
    manifest::checkAgainstSchema(profileFileSchema(), document, report);
    manifest::Report dropped(path);
    const Field quiet = Field(document, dropped)["profiles"];
    for (const Field& root : Field(document, report)["profiles"].children()) {
      const std::string name = root.key();
      Profile& profile = file.profiles[name] =
          readProfile(root, quiet[name], connected.contains(name), environment);
      if (const auto* defaults = document.find("profiles")->find(name)->find("column_defaults"))
        profile.columnDefaults = *defaults;
    }
    file.readable = true;
  } catch (const Error& error) {
    if (report.empty()) report.add(manifest::Report::kNoLine, error.what());
  }
  const Problems problems = report.problems();
  for (const std::string& message : problems.messages()) file.problems.push_back({"profile_file", message});
  return file;
}

}  // namespace waybill::dbt
