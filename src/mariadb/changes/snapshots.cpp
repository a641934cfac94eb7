#include "mariadb/changes/snapshots.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <thread>

#include "mariadb/changes/admission.h"
#include "mariadb/changes/position.h"
#include "mariadb/row_reader.h"
#include "mariadb/source.h"
#include "mariadb/sql.h"
#include "mariadb/target_server.h"
#include "ports/threaded_read.h"

namespace waybill::mariadb {
namespace {

using binlog::Definition;

constexpr std::string_view kBegin = "START TRANSACTION WITH CONSISTENT SNAPSHOT, READ ONLY";
constexpr int kTriesAmidXa = 50;
/// Far longer than the server takes from logging an XA COMMIT to showing its rows.
constexpr std::chrono::milliseconds kXaCommitTime{200};
constexpr uint64_t kLeastRowBytes = uint64_t{2} << 20;

std::string statusOf(Connection& connection, std::string_view scope, std::string_view name) {
  return connection.queryRow(fmt::format("SHOW {} STATUS LIKE '{}'", scope, name)).text("Value");
}

std::set<std::string> preparedXa(Connection& connection) {
  std::set<std::string> xids;
  for (const TextRow& row : connection.query("XA RECOVER FORMAT = 'SQL'")) xids.insert(row.text("data"));
  return xids;
}

/// False if an XA COMMIT may have been under way.
bool beginsApartFromXa(Connection& session, Connection& observer) {
  const std::string commits = statusOf(observer, "GLOBAL", "Com_xa_commit");
  const std::set<std::string> prepared = preparedXa(observer);
  session.execute(kBegin);
  if (statusOf(observer, "GLOBAL", "Com_xa_commit") != commits) return false;
  if (prepared.empty()) return true;
  std::this_thread::sleep_for(kXaCommitTime);
  return std::ranges::includes(preparedXa(observer), prepared);
}

/// An XA COMMIT is logged before its rows show. A snapshot in between would lack them, and so would the log
/// after its position.
void begin(Connection& session, Connection& observer, const ServerLog& log) {
  if (beginsApartFromXa(session, observer)) return;
  const std::string grant = readGrants(observer).missing({"RELOAD"}, {});
  if (grant.empty()) {
    // Not from the pool, so that no failure can leave commits blocked.
    Connection blocker(session.endpoint(), log.cancellation());
    blocker.execute("BACKUP STAGE START");
    blocker.setLockWait(std::chrono::seconds(2));
    blocker.execute("BACKUP STAGE BLOCK_COMMIT");
    session.execute(kBegin);
    blocker.execute("BACKUP STAGE END");
    return;
  }
  for (int tries = 0; tries < kTriesAmidXa; ++tries) {
    if (beginsApartFromXa(session, observer)) return;
  }
  throw Error(ErrorKind::Failed,
              "XA transactions commit all the time, so a snapshot must hold them up for a moment: " + grant);
}

/// A transaction that sees tables as of one point of the log.
struct Moment {
  Moment(const ServerLog& log, std::span<const TableName> tables) : session(log.session()) {
    const auto hold = [&](Connection& connection) {
      for (const TableName& table : tables) {
        try {
          connection.execute(fmt::format("SELECT 1 FROM {} LIMIT 0", quoteTable(table)));
        } catch (const ServerError& error) {
          if (error.kind() != ErrorKind::Failed) throw;
          throw Error(ErrorKind::Transient, fmt::format("as the snapshot began: {}", error.what()));
        }
      }
    };
    // The guard keeps the definitions as they are from before the moment until the session holds them.
    const Lease guard = log.session();
    guard->execute("START TRANSACTION READ ONLY");
    hold(*guard);
    begin(*session, *guard, log);
    // An ALTER that waits for the guard would make the session wait for ever.
    session->setLockWait(std::chrono::seconds(0));
    hold(*session);
    session->setLockWait(session->usualLockWait());
    guard->execute("COMMIT");
    point = log.pointAt(statusOf(*session, "SESSION", "Binlog_snapshot_file"),
                        std::stoull(statusOf(*session, "SESSION", "Binlog_snapshot_position")));
  }

  Lease session;
  binlog::LogPoint point;
};

/// What the snapshots of one call share.
struct Series {
  const ServerLog& log;
  std::vector<TableName> tables;
  std::optional<Moment> moment;

  /// If the session has been lost, the tables from `first` on get a later moment.
  Moment& momentFor(size_t first) {
    if (moment) moment->session->setCancellation(log.cancellation());
    if (!moment || !moment->session->isOpen() || !moment->session->inTransaction())
      moment.emplace(log, std::span(tables).subspan(first));
    return *moment;
  }
};

class TableSnapshot : public Snapshot {
 public:
  TableSnapshot(std::shared_ptr<Series> series, size_t index)
      : series_(std::move(series)), index_(index), name_(series_->tables[index]) {}

  std::optional<SourceTable> admit(Problems& problems) override {
    Moment& moment = series_->momentFor(index_);
    definition_ = readDefinition(*moment.session, name_, problems);
    point_ = moment.point;
    if (!definition_) return std::nullopt;
    return sourceTableOf(name_, *definition_, moment.session->facts());
  }

  std::unique_ptr<BatchStream> read(const ReadRequest& request, const Cancellation& cancellation) override {
    Moment& moment = series_->momentFor(index_);
    Problems problems;
    if (moment.point.place != point_.place && readDefinition(*moment.session, name_, problems) != definition_)
      throw Error(ErrorKind::Transient,
                  fmt::format("source {} was altered during its snapshot", name_.describe()));
    point_ = moment.point;
    const auto readAll = [this, &connection = *moment.session, query = rowQuery(request)](
                             const EmitBatch& emit, const Cancellation& stop) {
      connection.setCancellation(stop);
      try {
        readRows(connection, query, emit);
      } catch (const Error& error) {
        if (error.kind() == ErrorKind::Interrupted) throw;
        throw Error(error.kind(), fmt::format("reading {}: {}", name_.describe(), error.what()));
      }
    };
    return readOnThreads({readAll}, nullptr, std::nullopt, cancellation);
  }

  Position position() override {
    // Its file may be purged without harm if no transaction followed in it.
    if (std::ranges::count(series_->log.files(), point_.file.name) == 0) series_->log.readFrom(point_);
    return positionOf(point_, definition_.value().text());
  }

 private:
  RowQuery rowQuery(const ReadRequest& request) const {
    RowQuery query = selectionOf(definition_.value().columns, request.columns, quoteTable(name_));
    query.maxRowBytes = std::max(request.maxBlockBytes, kLeastRowBytes);
    return query;
  }

  std::shared_ptr<Series> series_;
  size_t index_;
  TableName name_;
  std::optional<Definition> definition_;
  binlog::LogPoint point_;
};

}  // namespace

std::vector<std::unique_ptr<Snapshot>> takeSnapshots(const ServerLog& log,
                                                     std::span<const TableName> tables) {
  const auto series = std::make_shared<Series>(Series{log, {tables.begin(), tables.end()}});
  series->momentFor(0);
  std::vector<std::unique_ptr<Snapshot>> snapshots;
  snapshots.reserve(tables.size());
  for (size_t i = 0; i < tables.size(); ++i) snapshots.push_back(std::make_unique<TableSnapshot>(series, i));
  return snapshots;
}

}  // namespace waybill::mariadb
