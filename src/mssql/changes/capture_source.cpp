#include <fmt/core.h>

#include <algorithm>

#include "core/unicode.h"
#include "mssql/changes/capture_columns.h"
#include "mssql/changes/capture_job.h"
#include "mssql/changes/change_rows.h"
#include "mssql/changes/change_sources.h"
#include "mssql/changes/table_reader.h"
#include "mssql/sql.h"

namespace waybill::mssql::changes {
namespace {

using Clock = std::chrono::steady_clock;

/// While capture stands still, the catalog is looked at only this often.
constexpr std::chrono::seconds kIdleLookInterval{5};

/// All that reading from one position depends on.
struct Outlook {
  CaptureState state;
  CaptureInstance instance;
  Lsn successorStart = 0;  ///< Of the instance to switch to, if that is another.
  CaptureColumns columns;
};

class CaptureSource final : public TableReader {
 public:
  using TableReader::TableReader;

  void spell(UInt128 version, EventPlace& place) const override {
    spellLsn(version >> kOrdinalBits, place.position);
    spellOrdinal(version, place.sequence);
  }

  bool isAfter(const std::string& token, const std::string& other) const override {
    return lsnOfToken(token) > lsnOfToken(other);
  }

 private:
  std::optional<Shape> shapeAt(Link& link, const Subject& subject, const Position* at,
                               Problems& problems) override {
    const std::optional<CapturePosition> position =
        at == nullptr ? std::nullopt : std::optional(parse(link, subject, *at));
    Shape shape;
    try {
      shape = look(link, subject, position ? &*position : nullptr).columns.shape;
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::Usage) throw;
      problems.add(error.what());
      return std::nullopt;
    }
    // Changes that a snapshot has seen come again, and only a key makes that harmless.
    if (!options_.forLog && !shape.table.design.keyIsUnique)
      problems.add(
          fmt::format("{} has no unique key without NULL, which a mirror needs; add a primary key, or use "
                      "--mode log with --key",
                      subject.name.describe()));
    return shape;
  }

  Position positionNow(Link& link, const Subject& subject) override {
    // Otherwise the stream would stop again at an alteration that the snapshot already includes.
    job_.awaitStart(link);
    Outlook outlook = look(link, subject, nullptr);
    if (outlook.columns.awaitsAlteration) {
      job_.awaitNow(link);
      outlook = look(link, subject, nullptr);
    }
    return positionAt(link, subject, outlook, std::max(outlook.state.last, outlook.instance.start - 1), 0)
        .stored();
  }

  Position firstPosition(Link& link, const Subject& subject) override {
    const Outlook outlook = look(link, subject, nullptr);
    const Lsn start =
        options_.captureInstance.empty() ? outlook.state.instances.front().start : outlook.instance.start;
    return {tokenOf((start == 0 ? outlook.instance.start : start) - 1)};
  }

  void check(Link& link, const Subject& subject, const Position& position) override {
    const CapturePosition at = CapturePosition::from(position);
    const CaptureState state = stateOf(link, subject, &at);
    instanceAfter(at, state, wantedIn(state, subject, true), subject.name);
  }

  /// To dpone, an offset of all zeros is the start of the log.
  CapturePosition parse(Link& link, const Subject& subject, const Position& position) {
    const CapturePosition at = CapturePosition::from(position);
    return at.lsn == 0 && position.context.empty() ? CapturePosition::from(firstPosition(link, subject)) : at;
  }

  CaptureState stateOf(Link& link, const Subject& subject, const CapturePosition* at) {
    const std::optional<Obstacle> obstacle = findObstacleToCapture(link);
    if (!obstacle) return readCaptureState(link, subject.entry.id, at == nullptr ? 0 : at->lsn);
    if (database_.dialect == Dialect::Babelfish)
      throw Error(ErrorKind::Usage, "Babelfish has no change data capture; copy its tables instead");
    const std::string fix = obstacle->fix + (obstacle->isDisabled ? " " + enablingSql(subject.name) : "");
    if (at != nullptr && obstacle->isDisabled)
      demandSnapshot(obstacle->reason + ", so changes are lost", fix);
    throw Error(ErrorKind::Usage, withFix(obstacle->reason, fix));
  }

  const CaptureInstance& wantedIn(const CaptureState& state, const Subject& subject, bool wasFollowed) const {
    if (const CaptureInstance* wanted = findWanted(state, options_.captureInstance)) return *wanted;
    if (!state.instances.empty()) {
      std::string names;
      for (const CaptureInstance& instance : state.instances) appendItem(names, instance.name);
      throw Error(ErrorKind::Usage, fmt::format("{} has no capture instance {}; it has {}",
                                                subject.name.describe(), options_.captureInstance, names));
    }
    const std::string reason =
        fmt::format("change data capture is not enabled for {}", subject.name.describe());
    const std::string fix = enablingSql(subject.name, options_.captureInstance);
    if (wasFollowed) demandSnapshot(reason + ", so changes are lost", fix);
    throw Error(ErrorKind::Usage, withFix(reason, fix));
  }

  Outlook look(Link& link, const Subject& subject, const CapturePosition* at) {
    Outlook outlook = lookOnce(link, subject, at);
    if (outlook.instance.start != 0 && !outlook.columns.awaitsDrop) return outlook;
    job_.awaitNow(link);
    outlook = lookOnce(link, subject, at);
    if (outlook.instance.start != 0) return outlook;
    demandSnapshot(fmt::format(
        "capture instance {} of {} has no minimum LSN, or one of all zeros, so there is no telling which "
        "changes it has; disable it with sys.sp_cdc_disable_table and enable it again",
        outlook.instance.name, subject.name.describe()));
  }

  Outlook lookOnce(Link& link, const Subject& subject, const CapturePosition* at) {
    Outlook outlook{stateOf(link, subject, at)};
    const CaptureInstance& wanted = wantedIn(outlook.state, subject, at != nullptr);
    outlook.instance =
        at == nullptr || wanted.start == 0 ? wanted : instanceAfter(*at, outlook.state, wanted, subject.name);
    if (outlook.instance.identity != wanted.identity) outlook.successorStart = wanted.start;

    const std::optional<Subject> changeTable = find(link, outlook.instance.changeTable());
    if (!changeTable || !changeTable->entry.maySelect)
      throw Error(ErrorKind::Usage, fmt::format("this login may not read {}; GRANT SELECT ON SCHEMA::cdc",
                                                outlook.instance.changeTable().describe()));
    if (!changeTable->concealment.refusals.empty())
      throw Error(ErrorKind::Usage,
                  fmt::format("{} {}", changeTable->name.describe(), changeTable->concealment.refusals[0]));
    if (findNamed(changeTable->entry.columns, "__$command_id", &CatalogColumn::name) == nullptr)
      throw Error(ErrorKind::Usage, fmt::format("{} has no column __$command_id, so the order of its changes "
                                                "is unknown; update SQL Server (KB3030352)",
                                                changeTable->name.describe()));
    outlook.columns =
        planCaptureColumns(link, pool_, {subject, *changeTable, outlook.instance}, at, emptyShape(subject));
    if (!job_.seesScans(link))
      outlook.columns.shape.warn(
          "This login cannot see how far capture has got, so on an idle database a run waits up to 5 minutes "
          "to be sure. GRANT VIEW DATABASE STATE avoids that.");
    return outlook;
  }

  /// Looks again, and throws unless `outlook` is still true of the changes up to `lsn`.
  CapturePosition positionAt(Link& link, const Subject& subject, const Outlook& outlook, Lsn lsn,
                             Lsn lastAlteration) {
    const CaptureState state = readCaptureState(link, subject.entry.id, lsn);
    const auto same =
        std::ranges::find(state.instances, outlook.instance.identity, &CaptureInstance::identity);
    std::vector<Alteration> pending = outlook.instance.alterations;
    if (!pending.empty()) lastAlteration = std::max(lastAlteration, pending.back().lsn);
    std::erase_if(pending, [&](const Alteration& alteration) { return alteration.lsn <= lsn; });
    if (same == state.instances.end() || same->alterations != pending)
      throw Error(
          ErrorKind::Transient,
          fmt::format("{} or its capture was altered while its changes were read", subject.name.describe()));
    return {lsn, same->identity, state.commitTime, state.fork, lastAlteration, outlook.columns.known};
  }

  BatchEnd readBatch(Link& link, const Cursor& cursor, const BatchLimits& limits,
                     ChangeListener& listener) override {
    if (cursor.followsSnapshot) {
      job_.awaitNow(link);
    } else if (!limits.wait) {
      job_.awaitStart(link);
    }
    const CaptureJob::Progress progress = pollJob(link, cursor);
    if (!limits.wait && !goal_) goal_ = progress.lsn;
    if (!cursor.followsSnapshot && cursor.position == idleAt_ && progress.lsn == idleLsn_ &&
        Clock::now() < nextLook_)
      return {{cursor.position}, {}, true, progress.lag()};

    const Subject subject = examine(link, cursor.table);
    const CapturePosition at = parse(link, subject, cursor.position);
    Outlook outlook = look(link, subject, &at);
    // The batch after a snapshot must not end early, so it leaves a switch to the next.
    const Lsn successor = cursor.followsSnapshot ? 0 : outlook.successorStart;
    if (successor > outlook.state.last + 1) {
      job_.awaitNow(link);
      outlook = look(link, subject, &at);
    }
    if (std::optional<BatchEnd> end = redefinition(cursor, outlook.columns.shape)) return std::move(*end);
    refuseLosses(cursor, outlook.columns);

    Lsn limit = successor == 0 ? std::max(outlook.state.last, at.lsn) : successor - 1;
    if (outlook.columns.end != 0) limit = std::min(limit, outlook.columns.end - 1);
    const Lsn last =
        cursor.followsSnapshot ? limit : endOfBatch(link, outlook.instance, at.lsn, limit, limits.rows);
    BatchEnd end{{cursor.position}};
    if (last > at.lsn) {
      if (readChanges(link, outlook, cursor, {lsnParameter(at.lsn), lsnParameter(last)}, limits, listener) !=
          0)
        checkUnchanged(link, subject);
      // Cleanup raises the minimum LSN before it deletes.
      check(link, subject, at.stored());
      end.positions[0] = positionAt(link, subject, outlook, last, at.lastAlteration).stored();
    }
    const bool atLast = last >= outlook.state.last;
    end.caughtUp = outlook.successorStart == 0 && outlook.columns.end == 0 &&
                   (atLast || (!limits.wait && last >= goal_));
    end.lag =
        atLast ? progress.lag() : elapsed(findCommitFrom(link, last).value_or(progress.now), progress.now);
    idleAt_ = end.caughtUp && atLast ? end.positions[0] : Position{};
    idleLsn_ = outlook.state.last;
    nextLook_ = Clock::now() + kIdleLookInterval;
    return end;
  }

  /// Where capture has been disabled, that is the better explanation.
  CaptureJob::Progress pollJob(Link& link, const Cursor& cursor) {
    try {
      return job_.poll(link);
    } catch (const Error& error) {
      if (error.kind() == ErrorKind::Failed && link.connection().isOpen())
        check(link, examine(link, cursor.table), cursor.position);
      throw;
    }
  }

  static void refuseLosses(const Cursor& cursor, const CaptureColumns& columns) {
    for (const size_t column : cursor.columns) {
      if (columns.losses.at(column).empty()) continue;
      demandSnapshot(fmt::format(
          "in {}, column {} changed {}, so the target may hold values that the source has lost; nothing "
          "after that was applied",
          columns.shape.table.name, columns.shape.table.columns[column].name, columns.losses[column]));
    }
  }

  /// The commit that has the `rows`th change after `after`, or `limit` if there are no more than that.
  static Lsn endOfBatch(Link& link, const CaptureInstance& instance, Lsn after, Lsn limit, uint64_t rows) {
    if (limit <= after || rows == 0) return limit;
    const std::vector<TextRow> found = link.query(
        fmt::format(
            "SELECT TOP 1 lsn FROM (SELECT TOP (@p3) [__$start_lsn] AS lsn FROM {} WHERE [__$start_lsn] > "
            "@p1 AND [__$start_lsn] <= @p2 ORDER BY [__$start_lsn]) AS first_changes ORDER BY lsn DESC",
            quoteTable(instance.changeTable())),
        {lsnParameter(after), lsnParameter(limit),
         number(static_cast<int64_t>(std::min<uint64_t>(rows, INT64_MAX)))});
    if (found.empty()) return limit;
    const Lsn last = lsnOfBytes(found[0].text("lsn"));
    return findFirstChange(link, instance, last, limit + 1) == 0 ? limit : last;
  }

  uint64_t readChanges(Link& link, const Outlook& outlook, const Cursor& cursor, const Parameters& range,
                       const BatchLimits& limits, ChangeListener& listener) const {
    const CaptureColumns& columns = outlook.columns;
    std::string stored;
    std::vector<ChangeRows::LargeColumn> large;
    for (size_t i = 0; i < cursor.columns.size(); ++i) {
      appendItem(stored, columns.stored.at(cursor.columns[i]));
      if (const size_t ordinal = columns.largeOrdinals[cursor.columns[i]]; ordinal != 0)
        large.push_back({i, ordinal});
    }
    const std::string_view mask = large.empty() ? "NULL" : "[__$update_mask]";
    ChangeRows rows(columns.shape, cursor.columns, std::move(large), listener);
    // The order is that of the change table's clustered index, so the server need not sort.
    return rows.read(link,
                     fmt::format("SELECT [__$start_lsn], [__$operation], {}, {} FROM (SELECT [__$start_lsn], "
                                 "[__$command_id], [__$seqval], [__$operation], [__$update_mask], {} FROM {} "
                                 "WHERE [__$start_lsn] > @p1 AND [__$start_lsn] <= @p2) AS captured ORDER BY "
                                 "[__$start_lsn], [__$command_id], [__$seqval], [__$operation]",
                                 mask, rows.selectList(), stored, quoteTable(outlook.instance.changeTable())),
                     range, limits.maxBlockBytes);
  }

  StreamHealth measure(Link& link, const Subject& subject, const Position& position) override {
    const CapturePosition at = parse(link, subject, position);
    const Outlook outlook = look(link, subject, &at);
    const CaptureJob::Progress progress = job_.inspect(link);
    const auto ageOf = [&](Lsn lsn) {
      return elapsed(findCommitFrom(link, lsn).value_or(progress.now), progress.now);
    };
    const Lsn unread = findFirstChange(link, outlook.instance, at.lsn, progress.lsn + 1);
    StreamHealth health{unread == 0 ? progress.lag() : ageOf(unread)};
    if (const auto retention = CaptureJob::retention(link))
      health.retentionLeft = std::max(*retention - ageOf(at.lsn), std::chrono::milliseconds(0));
    return health;
  }

  CaptureJob job_{pool_, cancellation_};
  std::optional<Lsn> goal_;  ///< Of the reads that do not wait.
  Position idleAt_;
  Lsn idleLsn_ = 0;
  Clock::time_point nextLook_;
};

}  // namespace

std::unique_ptr<ChangeSource> makeCaptureSource(LinkPool& pool, const ChangeSourceOptions& options,
                                                const Cancellation& cancellation) {
  return std::make_unique<CaptureSource>(pool, options, cancellation);
}

}  // namespace waybill::mssql::changes
