#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "core/unicode.h"
#include "mssql/changes/change_rows.h"
#include "mssql/changes/change_sources.h"
#include "mssql/changes/folded_key.h"
#include "mssql/changes/table_reader.h"
#include "mssql/changes/tracking_position.h"
#include "mssql/sql.h"

namespace waybill::mssql::changes {
namespace {

using std::chrono::milliseconds;
using Clock = std::chrono::steady_clock;

/// The pause after a count of the table's rows, in units of what that took.
constexpr int kCountPause = 50;

/// The changes after the version @p1, as `c`.
std::string changesOf(const Subject& subject) {
  return fmt::format("CHANGETABLE(CHANGES {}, @p1) AS c", quoteTable(subject.name));
}

/// Matches them with the table's rows, as `t`.
std::string sameKey(const Subject& subject) {
  std::string condition;
  for (const std::string& name : subject.entry.design.key)
    appendItem(condition, fmt::format("t.{0} = c.{0}", quoteName(name)), " AND ");
  return condition;
}

bool hasRow(Link& link, const std::string& from, const Parameters& parameters = {}) {
  return !link.query("SELECT TOP 1 1 AS found FROM " + from, parameters).empty();
}

class TrackingSource final : public TableReader {
 public:
  using TableReader::TableReader;

  void spell(UInt128 version, EventPlace& place) const override {
    place.position.clear();
    fmt::format_to(std::back_inserter(place.position), "{}", static_cast<uint64_t>(version >> kOrdinalBits));
    spellOrdinal(version, place.sequence);
  }

  bool isAfter(const std::string& token, const std::string& other) const override {
    return versionOfToken(token) > versionOfToken(other);
  }

 private:
  void admitDatabase(Problems& problems) override {
    if (database_.dialect == Dialect::Babelfish)
      return problems.add("Babelfish has no Change Tracking; copy its tables instead");
    if (!options_.captureInstance.empty()) problems.add("a capture instance is for --backend cdc; remove it");
    if (database_.allowsSnapshots || options_.lock) return;
    problems.add(withFix(
        "Change Tracking needs snapshot isolation to give changes and rows of one moment; pass --lock-source "
        "(`lock: true` under `source`) to keep writers out during each read, or allow snapshots",
        fmt::format("ALTER DATABASE {} SET ALLOW_SNAPSHOT_ISOLATION ON;", quoteName(database_.name))));
  }

  std::optional<Shape> shapeAt(Link& link, const Subject& subject, const Position* at,
                               Problems& problems) override {
    if (database_.dialect == Dialect::Babelfish) {
      admitDatabase(problems);
      return std::nullopt;
    }
    const TrackingPosition position = at == nullptr ? TrackingPosition{} : TrackingPosition::from(*at);
    try {
      const TrackingState state = readTrackingState(link, subject, at != nullptr);
      if (at != nullptr) checkContinuity(position, state, subject.name);
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::Usage) throw;
      problems.add(error.what());
      return std::nullopt;
    }
    // A snapshot adds these itself.
    if (at != nullptr) refuseConcealment(subject, problems);
    return planShape(subject, position, problems);
  }

  static void refuseConcealment(const Subject& subject, Problems& problems) {
    for (const std::string& refusal : subject.concealment.refusals)
      problems.add(fmt::format("source {} {}", subject.name.describe(), refusal));
  }

  Shape planShape(const Subject& subject, const TrackingPosition& at, Problems& problems) const {
    Shape shape = emptyShape(subject);
    for (const CatalogColumn& column : subject.entry.columns) {
      // One that was dropped and added again has lost its values, and must not pass for the old one.
      const auto known = at.columnIds.find(column.name);
      if (known == at.columnIds.end() || known->second == column.id)
        shape.add(planReading(column, subject.isMasked(column.name), database_));
    }
    if (!options_.forLog) foldKey(subject, database_, shape, problems);

    const std::vector<std::string>& primary = subject.entry.design.key;
    const auto isPrimary = [&](const std::string& name) {
      return std::ranges::count(primary, foldCase(name), foldCase) != 0;
    };
    if (!std::ranges::all_of(options_.key, isPrimary))
      problems.add(
          fmt::format("Change Tracking knows the rows of {} only by its primary key; leave out --key",
                      subject.name.describe()));
    return shape;
  }

  /// Runs `work` so that all its statements see the table and its changes as of one moment.
  void atOneMoment(Link& link, const Subject& subject, const std::function<void()>& work) const {
    link.execute(database_.allowsSnapshots ? "SET TRANSACTION ISOLATION LEVEL SNAPSHOT; BEGIN TRANSACTION"
                                           : "BEGIN TRANSACTION");
    // The first read of a table starts the snapshot, or takes the lock.
    hasRow(link, quoteTable(subject.name) + (database_.allowsSnapshots ? "" : " WITH (TABLOCK, HOLDLOCK)"));
    work();
    link.execute("COMMIT TRANSACTION; SET TRANSACTION ISOLATION LEVEL READ COMMITTED");
  }

  static TrackingPosition positionOf(Link& link, const Subject& subject, const TrackingState& state) {
    TrackingPosition position = state.now;
    position.hadRows = state.beginVersion >= position.version && hasRow(link, quoteTable(subject.name));
    return position;
  }

  Position positionNow(Link& link, const Subject& subject) override {
    TrackingPosition position;
    atOneMoment(link, subject,
                [&] { position = positionOf(link, subject, readTrackingState(link, subject, false)); });
    return position.stored();
  }

  Position firstPosition(Link& link, const Subject& subject) override {
    return {std::to_string(readTrackingState(link, subject, false).minVersion)};
  }

  void check(Link& link, const Subject& subject, const Position& position) override {
    checkContinuity(TrackingPosition::from(position), readTrackingState(link, subject, true), subject.name);
  }

  /// Unless the table was truncated, a row that it had is still there or has a change that is not its insert.
  static void checkOldRows(Link& link, const Subject& subject, const TrackingPosition& at) {
    if (!at.hadRows) return;
    const Parameters version{number(at.version)};
    const std::string unchanged = fmt::format("{} AS t WHERE NOT EXISTS (SELECT 1 FROM {} WHERE {})",
                                              quoteTable(subject.name), changesOf(subject), sameKey(subject));
    const std::string changed = changesOf(subject) +
                                " WHERE c.SYS_CHANGE_OPERATION = N'U' OR (c.SYS_CHANGE_OPERATION = N'D' AND "
                                "ISNULL(c.SYS_CHANGE_CREATION_VERSION, 0) <= @p1)";
    if (!hasRow(link, changed, version) && !hasRow(link, unchanged, version)) refuseRestart(subject.name);
  }

  /// The net changes cannot be cut at an earlier version, since the table has only its latest values. So a
  /// batch has them all.
  BatchEnd readBatch(Link& link, const Cursor& cursor, const BatchLimits& limits,
                     ChangeListener& listener) override {
    const Subject subject = examine(link, cursor.table);
    const TrackingPosition at = TrackingPosition::from(cursor.position);
    const TrackingState before = readTrackingState(link, subject, true);
    checkContinuity(at, before, subject.name);
    Problems problems;
    refuseConcealment(subject, problems);
    const Shape shape = planShape(subject, at, problems);
    problems.throwIfAny();
    if (std::optional<BatchEnd> end = redefinition(cursor, shape)) return std::move(*end);

    BatchEnd end{{cursor.position}, {}, true, milliseconds(0)};
    const bool mayCount = !options_.forLog && hasOtherSpellings(subject) && Clock::now() >= nextCount_;
    if (before.now.version == at.version && !(mayCount && owesCount_) &&
        (!at.hadRows || hasRow(link, quoteTable(subject.name))))
      return end;
    uint64_t rows = 0;
    atOneMoment(link, subject, [&] {
      const TrackingState state = readTrackingState(link, subject, true);
      checkContinuity(at, state, subject.name);
      checkOldRows(link, subject, at);
      ChangeRows changes(shape, cursor.columns, {}, listener);
      rows = changes.read(link, selectChanges(subject, changes.selectList()),
                          {number(at.version), number(state.now.version)}, limits.maxBlockBytes);
      end.positions[0] = positionOf(link, subject, state).stored();
      owesCount_ = owesCount_ || rows != 0;
      if (mayCount && owesCount_) end.tableRows = count(link, subject);
    });
    check(link, subject, cursor.position);
    if (rows != 0) checkUnchanged(link, subject);
    return end;
  }

  uint64_t count(Link& link, const Subject& subject) {
    const Clock::time_point start = Clock::now();
    const uint64_t rows =
        link.queryRow("SELECT COUNT_BIG(*) AS found FROM " + quoteTable(subject.name)).number("found");
    nextCount_ = Clock::now() + (Clock::now() - start) * kCountPause;
    owesCount_ = false;
    return rows;
  }

  std::string selectChanges(const Subject& subject, const std::string& selectList) const {
    const std::vector<std::string>& key = subject.entry.design.key;
    std::string columns;
    for (const CatalogColumn& column : subject.entry.columns) {
      // The table has a key's present spelling.
      const bool isKey = std::ranges::count(key, column.name) != 0;
      appendItem(columns, fmt::format(fmt::runtime(isKey ? "ISNULL(t.{0}, c.{0}) AS {0}" : "t.{0}"),
                                      quoteName(column.name)));
    }
    return fmt::format(
        "SELECT [__$version], [__$operation], NULL, {} FROM (SELECT c.SYS_CHANGE_VERSION AS [__$version], "
        "CASE WHEN c.SYS_CHANGE_OPERATION = N'D' THEN 1 WHEN t.{} IS NULL THEN {} WHEN "
        "c.SYS_CHANGE_OPERATION = N'I' THEN 2 ELSE 4 END AS [__$operation], {} FROM {} LEFT JOIN {} AS t ON "
        "{} WHERE c.SYS_CHANGE_VERSION <= @p2) AS tracked{}",
        selectList, quoteName(key.at(0)), ChangeRows::kUnseen, columns, changesOf(subject),
        quoteTable(subject.name), sameKey(subject),
        // A key comes once, so a mirror needs no order.
        options_.forLog ? " ORDER BY [__$version]" : "");
  }

  StreamHealth measure(Link& link, const Subject& subject, const Position& position) override {
    const TrackingPosition at = TrackingPosition::from(position);
    const TrackingState state = readTrackingState(link, subject, true);
    checkContinuity(at, state, subject.name);
    if (at.hadRows && state.now.version == at.version && !hasRow(link, quoteTable(subject.name)))
      refuseRestart(subject.name);

    // The server does not tell when a change was made, only that it was after the position was seen.
    std::optional<milliseconds> age;
    if (state.now.version == at.version) {
      age = milliseconds(0);
    } else if (const std::optional<Instant> seen = parseInstant(at.seenAt)) {
      age = elapsed(*seen, parseInstant(state.now.seenAt).value());
    }
    StreamHealth health{hasRow(link, changesOf(subject), {number(at.version)}) ? age : milliseconds(0)};
    if (const std::optional<milliseconds> kept = retention(link); kept && age)
      health.retentionLeft = std::max(*kept - *age, milliseconds(0));
    return health;
  }

  static std::optional<milliseconds> retention(Link& link) {
    constexpr std::array<int64_t, 4> kMinutesPerUnit{0, 1, 60, 1440};
    for (const TextRow& row :
         link.query("SELECT retention_period, retention_period_units FROM sys.change_tracking_databases "
                    "WHERE database_id = DB_ID() AND is_auto_cleanup_on = 1"))
      return std::chrono::minutes(row.number("retention_period") *
                                  kMinutesPerUnit.at(row.number("retention_period_units")));
    return std::nullopt;
  }

  bool owesCount_ = true;  ///< An earlier process may have ended between a batch and its count.
  Clock::time_point nextCount_;
};

}  // namespace

std::unique_ptr<ChangeSource> makeTrackingSource(LinkPool& pool, const ChangeSourceOptions& options,
                                                 const Cancellation& cancellation) {
  return std::make_unique<TrackingSource>(pool, options, cancellation);
}

}  // namespace waybill::mssql::changes
