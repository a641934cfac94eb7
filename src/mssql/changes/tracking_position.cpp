#include "mssql/changes/tracking_position.h"

#include <fmt/core.h>

#include <charconv>
#include <nlohmann/json.hpp>

#include "core/unicode.h"
#include "mssql/changes/table_reader.h"
#include "mssql/sql.h"

namespace waybill::mssql::changes {
namespace {

constexpr std::string_view kTrackingState =
    "SELECT SYSUTCDATETIME() AS now, CHANGE_TRACKING_CURRENT_VERSION() AS current_version, "
    "CHANGE_TRACKING_MIN_VALID_VERSION(@p1) AS min_version, "
    "(SELECT begin_version FROM sys.change_tracking_tables WHERE object_id = @p1) AS begin_version, "
    "(SELECT MAX(object_id) FROM sys.internal_tables WHERE parent_object_id = @p1 AND internal_type = 209) "
    "AS internal_id, "
    "HAS_PERMS_BY_NAME(@p2, 'OBJECT', 'VIEW CHANGE TRACKING') AS may_view, CAST(USER_NAME() AS "
    "nvarchar(128)) AS user_name";

[[noreturn]] void refuseUntracked(Link& link, const Subject& subject, bool databaseIsTracked,
                                  bool wasFollowed) {
  const std::string reason = fmt::format("Change Tracking is not enabled for {}", subject.name.describe());
  std::string fix;
  if (!databaseIsTracked)
    fix = fmt::format(
        "ALTER DATABASE {} SET CHANGE_TRACKING = ON (CHANGE_RETENTION = 3 DAYS, AUTO_CLEANUP = ON); ",
        quoteName(link.connection().server().database));
  fix += fmt::format("ALTER TABLE {} ENABLE CHANGE_TRACKING;", quoteTable(subject.name));
  if (wasFollowed) demandSnapshot(reason + ", so changes are lost", fix);
  throw Error(ErrorKind::Usage,
              withFix(reason + (subject.entry.design.keyIsUnique ? "" : ", and needs a primary key"), fix));
}

/// No grant would show the recovery fork there.
bool isAzureSqlDatabase(Link& link) {
  constexpr int64_t kAzureSqlDatabase = 5;
  return link.queryRow("SELECT CAST(SERVERPROPERTY('EngineEdition') AS int) AS edition").number("edition") ==
         kAzureSqlDatabase;
}

}  // namespace

int64_t versionOfToken(const std::string& token) {
  int64_t version = -1;
  const char* const end = token.data() + token.size();
  if (std::from_chars(token.data(), end, version).ptr == end && version >= 0) return version;
  throw Error(
      ErrorKind::Failed,
      fmt::format(
          "the offset {} is not a version of Change Tracking; correct it, or run again with --resnapshot",
          quoteForMessage(token)));
}

TrackingPosition TrackingPosition::from(const Position& position) {
  const int64_t version = versionOfToken(position.token);
  if (position.context.empty()) return {version};
  const nlohmann::json fields = readContext(position);
  return {version,
          fields.at("tracking"),
          fields.at("internal_table"),
          fields.at("fork"),
          fields.at("seen_at"),
          fields.at("had_rows"),
          fields.at("columns")};
}

Position TrackingPosition::stored() const {
  return {std::to_string(version), writeContext({{"tracking", tracking},
                                                 {"internal_table", internalTable},
                                                 {"fork", fork},
                                                 {"seen_at", seenAt},
                                                 {"had_rows", hadRows},
                                                 {"columns", columnIds}})};
}

TrackingState readTrackingState(Link& link, const Subject& subject, bool wasFollowed) {
  const Results results = link.queryAll(fmt::format("{}; {}", kTrackingState, kRecoveryFork),
                                        {integer(subject.entry.id), text(quoteTable(subject.name))});
  const TextRow& row = results.at(0).at(0);
  if (row.isNull("begin_version"))
    refuseUntracked(link, subject, !row.isNull("current_version"), wasFollowed);
  if (!row.flag("may_view") || row.isNull("min_version") || row.isNull("current_version")) {
    throw Error(ErrorKind::Usage,
                withFix(fmt::format("this login may not read the changes of {}", subject.name.describe()),
                        fmt::format("GRANT SELECT, VIEW CHANGE TRACKING ON {} TO {};",
                                    quoteTable(subject.name), quoteName(row.text("user_name")))));
  }
  // Where the view exists, it has a result. Versions alone do not show a restore.
  if (results.size() > 1 && forkIn(results, 1).empty() && !isAzureSqlDatabase(link)) {
    throw Error(ErrorKind::Usage,
                withFix(fmt::format("this login cannot see sys.database_recovery_status, so the stream of {} "
                                    "could miss a restore of its database",
                                    subject.name.describe()),
                        "USE master; GRANT VIEW ANY DATABASE TO <the login>;"));
  }
  TrackingState state{
      {row.number("current_version"), fmt::format("{} {}", subject.entry.id, row.text("begin_version")),
       row.text("internal_id"), forkIn(results, 1), row.text("now")},
      row.number("begin_version"),
      row.number("min_version")};
  for (const CatalogColumn& column : subject.entry.columns) state.now.columnIds[column.name] = column.id;
  return state;
}

void refuseRestart(const TableName& table) {
  demandSnapshot(
      fmt::format("{} was truncated or made again, or its Change Tracking was disabled and enabled again, so "
                  "changes are lost",
                  table.describe()));
}

void checkContinuity(const TrackingPosition& at, const TrackingState& state, const TableName& table) {
  if (knownToDiffer(at.fork, state.now.fork) || at.version > state.now.version) {
    demandSnapshot(fmt::format(
        "the database of {} was restored or replaced: the stream stands at version {} of another history, "
        "and the database at {}, so the target may hold changes that the source has lost",
        table.describe(), at.version, state.now.version));
  }
  if (at.version < state.beginVersion || knownToDiffer(at.tracking, state.now.tracking) ||
      knownToDiffer(at.internalTable, state.now.internalTable))
    refuseRestart(table);
  if (at.version < state.minVersion) {
    demandSnapshot(fmt::format(
        "the stream of {} is behind retention: it stands at version {}, and only changes after {} are kept",
        table.describe(), at.version, state.minVersion));
  }
}

}  // namespace waybill::mssql::changes
