#pragma once

#include <nlohmann/json_fwd.hpp>
#include <set>

#include "mssql/changes/shape.h"
#include "mssql/link_pool.h"
#include "ports/change_source.h"

namespace waybill::mssql::changes {

/// What the readers of CDC and of Change Tracking share. Each follows one table.
class TableReader : public ChangeSource {
 public:
  TableReader(LinkPool& pool, ChangeSourceOptions options, const Cancellation& cancellation)
      : pool_(pool), options_(std::move(options)), cancellation_(cancellation) {}

  bool sharesLog() const final { return false; }
  void admit(Problems& problems) final;
  std::optional<SourceTable> describe(const TableName& table, const Position* at, Problems& problems) final;
  std::vector<std::unique_ptr<Snapshot>> snapshots(std::span<const TableName> tables) final;
  Position earliest(const TableName& table) final;
  BatchEnd read(std::span<const Cursor> cursors, const BatchLimits& limits, ChangeListener& listener) final;
  StreamHealth health(const TableName& table, const Position& position) final;

 protected:
  virtual void admitDatabase(Problems& /*problems*/) {}
  /// As `describe`. Nothing only with a problem. Throws if the stream cannot go on from `at`.
  virtual std::optional<Shape> shapeAt(Link& link, const Subject& subject, const Position* at,
                                       Problems& problems) = 0;
  /// For a scan that begins after the call.
  virtual Position positionNow(Link& link, const Subject& subject) = 0;
  virtual Position firstPosition(Link& link, const Subject& subject) = 0;
  /// Throws unless every change after the position can be read.
  virtual void check(Link& link, const Subject& subject, const Position& position) = 0;
  virtual BatchEnd readBatch(Link& link, const Cursor& cursor, const BatchLimits& limits,
                             ChangeListener& listener) = 0;
  /// Throws if the stream cannot go on.
  virtual StreamHealth measure(Link& link, const Subject& subject, const Position& position) = 0;

  std::optional<Subject> find(Link& link, TableName name);
  /// Throws if there is no such table.
  Subject examine(Link& link, const TableName& name);
  /// Throws ErrorKind::Transient unless the catalog still says the same.
  void checkUnchanged(Link& link, const Subject& subject);
  Shape emptyShape(const Subject& subject) const;

  /// Nothing if the cursor's columns are those of `shape`. Otherwise a batch that only says that they are
  /// not.
  std::optional<BatchEnd> redefinition(const Cursor& cursor, const Shape& shape);

  LinkPool& pool_;
  const ChangeSourceOptions options_;
  const Cancellation& cancellation_;
  DatabaseInfo database_;

 private:
  void withLink(const std::function<void(Link&)>& work);
  std::optional<Shape> shapeOf(const TableName& table, const Position* at, Problems& problems);
  void warnOnce(const TableName& table, const Shape& shape);
  std::unique_ptr<Snapshot> snapshotOf(const TableName& table);

  std::optional<Shape> described_;  ///< What the positions in a cursor refer to.
  std::set<std::string> warned_;
};

/// Ends a stream that only a new snapshot can put right. `fix` is T-SQL to run before that.
[[noreturn]] void demandSnapshot(const std::string& reason, const std::string& fix = "");
/// `text`, and then T-SQL for the user to run, on a line of its own.
std::string withFix(const std::string& text, const std::string& fix);
/// For T-SQL that is only shown.
std::string shownLiteral(std::string_view text);

/// A statement whose result has the column `fork`, unless the server or the login has none to give. A restore
/// starts a new recovery fork.
extern const std::string_view kRecoveryFork;
/// From the last of `results`, if there are more than `others`. Empty if it is unknown.
std::string forkIn(const Results& results, size_t others);
/// Empty text stands for what is unknown.
bool knownToDiffer(const std::string& one, const std::string& other);

/// A position's context, with the version of its format.
std::string writeContext(nlohmann::json fields);
nlohmann::json readContext(const Position& position);

std::chrono::milliseconds elapsed(Instant from, Instant to);

}  // namespace waybill::mssql::changes
