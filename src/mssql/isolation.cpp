#include "mssql/isolation.h"

#include <fmt/core.h>

#include "mssql/sql.h"

namespace waybill::mssql {
namespace {

constexpr std::string_view kSayQuiet =
    "if nothing writes to it, pass --quiet-source (`quiet: true` under `source`)";

/// Nothing if the database keeps no row versions that would do.
std::optional<Isolation> withRowVersions(const SourceEntry& entry, const DatabaseInfo& database) {
  constexpr std::string_view kOneStatement = "The source is read by one statement, which sees one snapshot.";
  // Such tables refuse the isolation level, and take it as a hint.
  if (entry.kind == SourceEntry::Kind::MemoryOptimizedTable)
    return Isolation{.hints = " WITH (SNAPSHOT)", .note = kOneStatement};
  if (database.dialect == Dialect::Babelfish || database.readableReplica)
    return Isolation{.note = kOneStatement};
  if (database.allowsSnapshots)
    return Isolation{.level = "SNAPSHOT", .note = "The source is read under SNAPSHOT isolation."};
  // A view or query may call a function, whose statements would each get a later snapshot.
  if (database.readCommittedSnapshot && entry.isTable()) return Isolation{.note = kOneStatement};
  return std::nullopt;
}

}  // namespace

std::string Isolation::around(const std::string& select) const {
  if (level.empty()) return select;
  return fmt::format("SET TRANSACTION ISOLATION LEVEL {}; {}; SET TRANSACTION ISOLATION LEVEL READ COMMITTED",
                     level, select);
}

Isolation chooseIsolation(const SourceEntry& entry, const DatabaseInfo& database,
                          const SourceOptions& options, const std::string& name, Problems& problems) {
  std::optional<Isolation> chosen = withRowVersions(entry, database);
  // A view or query may reach into another database, which is not read-only.
  const bool frozen = database.readOnly && entry.isTable();
  if (!chosen && options.lock && !frozen) {
    constexpr std::string_view kLocked = "The source is locked against writers while it is read.";
    chosen = entry.isTable() ? Isolation{.hints = " WITH (TABLOCK, HOLDLOCK)", .note = kLocked}
                             : Isolation{.level = "SERIALIZABLE", .note = kLocked};
  }
  if (frozen || options.quiet) {
    if (!chosen) chosen.emplace();
    chosen->unchanging = true;
    chosen->note = frozen ? "The source's database is read-only, so several connections may read it."
                          : "The source is said to be quiet, so several connections may read it.";
    return *chosen;
  }
  if (!chosen && options.rereads) return {.unsteady = true};
  if (!chosen) {
    problems.add(fmt::format(
        "source {} is in a database without snapshot isolation, so a read could miss or double rows that "
        "others change; pass --lock-source (`lock: true` under `source`) to keep writers out during the "
        "read; "
        "{}; or allow snapshots:\n      ALTER DATABASE {} SET ALLOW_SNAPSHOT_ISOLATION ON;",
        name, kSayQuiet, quoteName(database.name)));
  } else if (database.dialect == Dialect::SqlServer && !database.readableReplica &&
             hasLooseHint(entry.definition)) {
    problems.add(fmt::format(
        "source {} has a hint such as NOLOCK, so a read could miss or double rows that others change; remove "
        "the hint, or {}",
        name, kSayQuiet));
  }
  return chosen.value_or(Isolation{});
}

}  // namespace waybill::mssql
