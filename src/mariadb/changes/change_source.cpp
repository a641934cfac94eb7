#include "mariadb/changes/change_source.h"

#include <fmt/core.h>

#include "mariadb/changes/admission.h"
#include "mariadb/changes/log_follower.h"
#include "mariadb/changes/position.h"
#include "mariadb/changes/snapshots.h"

namespace waybill::mariadb {
namespace {

class BinlogSource : public ChangeSource {
 public:
  BinlogSource(Pool& pool, ChangeSourceOptions options, const Cancellation& cancellation)
      : options_(std::move(options)),
        log_(pool, cancellation),
        interpreter_(Interpreter::make(pool, options_, cancellation)),
        follower_(log_, *interpreter_, options_.forLog) {}

  bool sharesLog() const override { return true; }
  void admit(Problems& problems) override {
    admitServer(log_, problems);
    if (!options_.forLog) return;
    if (const std::string advice = adviceOnFormat(*log_.session()); !advice.empty()) problems.add(advice);
  }

  std::optional<SourceTable> describe(const TableName& table, const Position* at,
                                      Problems& problems) override {
    const Lease session = log_.session();
    if (at != nullptr) pointOf(*at);  // Refuses a format that we do not know.
    const std::optional<binlog::Definition> definition =
        at != nullptr ? binlog::Definition::parse(definitionTextOf(*at), session->facts().versionNumber)
                      : readDefinition(*session, table, problems);
    if (!definition) return std::nullopt;
    SourceTable described = sourceTableOf(table, *definition, session->facts());
    if (const std::string advice = at == nullptr ? adviceOnFormat(*session) : ""; !advice.empty())
      described.notes.push_back(advice);
    return described;
  }

  std::vector<std::unique_ptr<Snapshot>> snapshots(std::span<const TableName> tables) override {
    return takeSnapshots(log_, tables);
  }

  Position earliest(const TableName& table) override {
    throw Error(
        ErrorKind::Usage,
        fmt::format("the binary log does not say what the columns of {} were, so its stream must start "
                    "with a snapshot; use `waybill replicate`",
                    table.describe()));
  }

  BatchEnd read(std::span<const Cursor> cursors, const BatchLimits& limits,
                ChangeListener& listener) override {
    return follower_.read(cursors, limits, listener);
  }

  void spell(UInt128 version, EventPlace& place) const override { follower_.spell(version, place); }

  bool isAfter(const std::string& token, const std::string& other) const override {
    return binlog::GtidState::parse(token).exceeds(binlog::GtidState::parse(other));
  }

  StreamHealth health(const TableName&, const Position& position) override {
    try {
      const std::chrono::milliseconds lag = lagAt(pointOf(position));
      const std::optional<std::chrono::seconds> retention = log_.retention();
      if (!retention) return {.lag = lag};
      return {lag, std::max(*retention - lag, std::chrono::milliseconds(0))};
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::Failed) throw;
      return {.problem = error.what()};
    }
  }

 private:
  /// The age of the next transaction.
  std::chrono::milliseconds lagAt(const binlog::LogPoint& point) const {
    const binlog::Place end = log_.end().place;
    binlog::TransactionReader reader = log_.readFrom(point);
    while (reader.point().place < end) {
      if (reader.next(0) == binlog::TransactionReader::Step::Transaction)
        return log_.ageOf(reader.transaction().timestamp);
    }
    return std::chrono::milliseconds(0);
  }

  const ChangeSourceOptions options_;
  const ServerLog log_;
  const std::unique_ptr<Interpreter> interpreter_;
  LogFollower follower_;
};

}  // namespace

std::unique_ptr<ChangeSource> makeChangeSource(Pool& pool, const ChangeSourceOptions& options,
                                               const Cancellation& cancellation) {
  return std::make_unique<BinlogSource>(pool, options, cancellation);
}

}  // namespace waybill::mariadb
