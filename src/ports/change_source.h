#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/table_name.h"
#include "ports/changes.h"
#include "ports/statement.h"
#include "ports/table_source.h"

namespace waybill {

enum class Backend { Cdc, ChangeTracking, Binlog };

struct ChangeSourceOptions {
  Backend backend = Backend::Cdc;
  std::string captureInstance;  ///< Empty: the table's own.
  bool lock = false;            ///< For snapshots, as in SourceOptions.
  bool quiet = false;
  /// The target is a log: it needs every event, so skipping ahead by a snapshot is a last resort, and it
  /// wants whole before images but no hidden columns.
  bool forLog = false;
  /// Whether a table that appears in the log is to be followed. Unset if nothing will be read.
  std::function<bool(const TableName&)> follows;
  std::vector<std::string> key;  ///< What the user says identifies a row. Empty: the table's own key.
  /// Tells the user something about a table, at once.
  std::function<void(const TableName&, const std::string&)> warn;
};

/// One consistent read of a table, for the load job.
class Snapshot : public TableSource {
 public:
  /// Once the read has begun: a position from which no later change is missed. Changes that the read sees may
  /// come again. Each call throws if the log no longer reaches back to it.
  virtual Position position() = 0;
};

struct Cursor {
  TableName table;
  Position position;
  std::vector<size_t> columns;  ///< Positions in what `describe` gives at `position`.
  /// It has had no batch since its snapshot. If changes can come again, the next batch must reach beyond
  /// the snapshot whatever its size, or readers would see rows go back in time.
  bool followsSnapshot = false;
};

struct BatchLimits {
  uint64_t rows = 0;           ///< A batch ends with the transaction that reaches this.
  uint64_t maxBlockBytes = 0;  ///< The most source data to hold at once, however large a transaction is.
  /// Unset: catch up with everything that was committed before the first such read. Set: give what there
  /// is, and wait up to that long if there is nothing.
  std::optional<std::chrono::milliseconds> wait;
};

/// What happened to a table, other than changes of rows.
struct TableEvent {
  enum class Kind {
    Altered,   ///< Its rows stay, and `origins` says what became of their values.
    Emptied,   ///< It is new, or has lost all its rows.
    Replaced,  ///< Only a snapshot can tell its rows.
    Dropped,
    /// Its columns are no longer those described, and the source cannot tell what that did to the rows.
    Redefined,
  };
  struct Origin {
    std::string column;                   ///< Its earlier name. Empty for a new column,
    std::optional<std::string> constant;  ///< whose rows all got this, in text form, or NULL.
  };

  Kind kind = Kind::Redefined;
  TableName table;  ///< Need not have a cursor, if the options follow it.
  Position after;
  std::vector<Origin> origins;  ///< For each column at `after`.
  std::string cause;            ///< For the user.
};

struct BatchEnd {
  std::vector<Position> positions;  ///< One per cursor. They move on even if nothing has changed.
  /// They come right after `positions`, and all before any later change of any table.
  std::vector<TableEvent> events;
  bool caughtUp = false;
  /// How far the batch's end is behind the source, by the source's clock, if it can tell.
  std::optional<std::chrono::milliseconds> lag;
  /// The table's rows at the batch's end, if a reader of one table has counted them. It does so where a
  /// change can miss the row that it is meant for, which then stays in a mirror: only a count shows that.
  std::optional<uint64_t> tableRows;
};

class ChangeListener {
 public:
  virtual ~ChangeListener() = default;
  /// The changes live during the call. They count only if `read` returns.
  virtual void onChanges(size_t cursor, const Changes& changes) = 0;
  /// Every change before it has been given, and none after it.
  virtual void onStatement(const Statement& statement) = 0;
};

struct StreamHealth {
  std::optional<std::chrono::milliseconds> lag;
  std::optional<std::chrono::milliseconds> retentionLeft;
  std::string problem;  ///< Why the stream cannot go on from there, with the remedy. Empty if it can.
};

/// How a log spells the place of one change.
struct EventPlace {
  std::string position;
  std::string sequence;  ///< Orders the changes of one position, also as text.
};

/// A reader of a database's changes. It never switches capture on. One thread at a time.
/// After any exception, destroy it.
class ChangeSource {
 public:
  virtual ~ChangeSource() = default;

  /// Whether all tables must share one reader. Otherwise each has its own.
  virtual bool sharesLog() const = 0;
  /// Adds every setting and grant that the server lacks, with its fix.
  virtual void admit(Problems& problems) = 0;
  /// The columns that the table's changes have at `at`, or with null those of a snapshot now; its name with
  /// its schema; and as its key what identifies a row byte for byte, hidden columns included. Adds every
  /// reason not to follow it. Nothing, and no problem, if there is no such table.
  virtual std::optional<SourceTable> describe(const TableName& table, const Position* at,
                                              Problems& problems) = 0;
  /// One for each table, to be read in turn. Where the log has statements, all are of one moment.
  virtual std::vector<std::unique_ptr<Snapshot>> snapshots(std::span<const TableName> tables) = 0;
  /// Where a stream without a snapshot starts: as early as the log allows.
  virtual Position earliest(const TableName& table) = 0;

  /// Gives one batch of whole transactions: for each cursor, those after its position. Throws, with the
  /// remedy, rather than miss a change.
  virtual BatchEnd read(std::span<const Cursor> cursors, const BatchLimits& limits,
                        ChangeListener& listener) = 0;
  /// For a version of the `onChanges` call that is under way. Reuses the memory of `place`.
  virtual void spell(UInt128 version, EventPlace& place) const = 0;
  /// Whether `token` comes after `other`.
  virtual bool isAfter(const std::string& token, const std::string& other) const = 0;
  virtual StreamHealth health(const TableName& table, const Position& position) = 0;
};

/// A log stream's row in dpone's offset table, in the source. One thread at a time.
class OffsetStore {
 public:
  virtual ~OffsetStore() = default;
  virtual std::optional<std::string> load() = 0;
  /// Creates the table if it is missing. False, with nothing changed, if the stored token is neither
  /// `expected` nor `token`.
  virtual bool save(const std::optional<std::string>& expected, const std::string& token) = 0;
};

struct OffsetOptions {
  TableName store;
  std::string pipeline;
  TableName table;
  Backend backend = Backend::Cdc;
};

}  // namespace waybill
