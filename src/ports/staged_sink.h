#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/batch.h"
#include "core/error.h"
#include "core/table_name.h"
#include "core/time_grid.h"
#include "ports/gate.h"
#include "ports/journal.h"
#include "ports/table_design.h"

namespace waybill {

struct TargetTable {
  TableName name;  ///< With its schema.
  bool exists = false;
  std::vector<std::string> columnNames;
};

/// A column that the job wants to fill.
struct ColumnRequest {
  std::string name;
  ColumnType sourceType;
  std::string declaredType;  ///< The user's choice. Empty: the target's type, or one that loses nothing.
  /// SourceColumn::declaredType, if the source is the same kind of database and nothing else was asked for.
  /// A new column should get this type.
  std::string nativeType;
};

struct TargetColumn {
  std::string name;          ///< As the target spells it.
  std::string declaredType;  ///< Complete enough to come back in a ColumnRequest.
  ColumnType type;
};

struct TargetPlan {
  std::vector<std::optional<TargetColumn>> columns;  ///< One per request; unset where there is a problem.
  std::string shape;                                 ///< Changes whenever the table's columns do.
  std::string createStatement;                       ///< Empty if the table exists.
  bool compressesRows = false;
  std::vector<std::string> notes;  ///< How other columns are filled and how readers are affected.
};

/// Turns batches of the target's types into the bytes that `SinkSession::append` takes. One thread.
class RowEncoder {
 public:
  virtual ~RowEncoder() = default;
  /// Gives each row's encoded size. Throws BadValue for text that does not fit or cannot be encoded.
  virtual std::span<const size_t> measure(const Batch& batch) = 0;
  /// Writes rows of the batch last measured, which must still be alive.
  virtual void write(size_t begin, size_t end, char* out) = 0;
  /// What one `write` of that many rows adds to their sizes, such as a header. Never less for more rows.
  virtual size_t framingBytes(size_t /*rows*/) const { return 0; }
};

/// What the server shows of its space. Unset where it shows nothing.
struct Capacity {
  std::optional<uint64_t> stageBytes;  ///< Allocated to this run's stages.
  std::optional<uint64_t> freeDataBytes;
  std::optional<uint64_t> freeLogBytes;
};

struct TargetWindow {
  size_t column = 0;  ///< Position among the requested columns.
  TickRange ticks;
};

struct StagedRows {
  std::vector<uint32_t> stages;
  uint64_t rows = 0;
};

struct Replacement {
  std::optional<TargetWindow> window;
  bool requireEmpty = false;
  uint64_t rows = 0;  ///< How many will be inserted.
  /// For the locks of `beginPublication` alone. The steps after it wait as long as the job allows.
  std::chrono::milliseconds lockTimeout{0};
};

/// One connection to the target, working for one run. Stages go by number. One thread at a time.
/// After any exception, destroy the session: that undoes whatever it had not committed.
class SinkSession {
 public:
  virtual ~SinkSession() = default;

  /// Makes this session the run's only writer with that number. Waits for an earlier session that had
  /// it to end, so that whatever that one sent has been committed or undone.
  virtual void becomeWriter(uint32_t writer) = 0;
  /// Does nothing if the stage exists. False, with nothing created, once the run has lost its fence.
  virtual bool createStage(uint32_t stage) = 0;
  /// Commits all of `rows` or none. Gives the count in the server's reply.
  virtual uint64_t append(uint32_t stage, std::string_view rows) = 0;
  virtual uint64_t countRows(uint32_t stage) = 0;
  /// Gives batches of the target's types, and returns the server's own count of the rows that it sent.
  virtual uint64_t readBack(uint32_t stage, const std::function<void(const Batch&)>& onBatch) = 0;
  virtual Capacity capacity() = 0;

  /// For NotNull, Unique and AcceptedValues, over the staged rows. For CustomSql, inside a publication.
  virtual uint64_t countFaults(const Gate& gate, const StagedRows& staged) = 0;

  // A publication is a transaction, or else a shadow of the table that the last step exchanges with it.

  /// Opens the publication, locks the table, checks that it is still as planned, and removes
  /// the rows to be replaced. Gives their number if it was counted.
  virtual std::optional<uint64_t> beginPublication(const Replacement& replacement) = 0;
  /// Gives the number of rows inserted.
  virtual uint64_t insertStages(const StagedRows& staged) = 0;
  /// As `readBack`, for the rows that the table is to have in the window, or else all. Only under
  /// GenerationRules, after `insertStages`.
  virtual uint64_t readReplacement(const std::function<void(const Batch&)>& /*onBatch*/) { return 0; }
  /// Adds the receipt and sets the run Published, both as of the commit. False once the run has lost its
  /// fence.
  virtual bool recordPublication(const Receipt& receipt) = 0;
  /// If this throws, the publication may or may not have happened.
  virtual void commitPublication() = 0;
};

/// A table to load. `connect` may be called from any thread, the rest from one.
class StagedSink {
 public:
  virtual ~StagedSink() = default;

  /// The table's name with its schema. Needs no lock on the table. Throws if the server cannot be asked.
  virtual TableName resolveName() = 0;
  /// Follows `resolveName`.
  virtual std::string serverVersion() const = 0;
  virtual std::unique_ptr<Journal> openJournal() = 0;
  /// Reads the table's catalog entry, and writes nothing.
  virtual TargetTable inspect() = 0;
  /// Follows `inspect`. Fixes the staged columns, adds every reason not to load them, and writes nothing.
  /// With no requests, because the source is unknown, it adds what it can tell without them.
  /// A resumed run repeats the call with only the names and declared types that the first one gave.
  virtual TargetPlan prepare(std::span<const ColumnRequest> requests, const TableDesign& design,
                             bool windowed, Problems& problems) = 0;

  // These follow a clean `prepare`, except that `hasRows` and `capacity` need only `inspect`.

  virtual bool hasRows() = 0;
  virtual Capacity capacity() = 0;
  virtual std::unique_ptr<RowEncoder> makeEncoder() = 0;
  /// The sink and `cancellation` must outlive the session.
  virtual std::unique_ptr<SinkSession> connect(const RunRecord& run, const Cancellation& cancellation) = 0;
  /// As `connect`, for one of several sessions at once that only fill stages and read them back.
  virtual std::unique_ptr<SinkSession> connectWorker(const RunRecord& run, const Cancellation& cancellation) {
    return connect(run, cancellation);
  }
  /// Says that a run will probably be claimed, with that many such sessions, so that their connections can
  /// be opened meanwhile. Does not wait, and does not fail. After `resolveName`, from any thread.
  virtual void expectRun(uint32_t /*workers*/) {}
  /// Takes back a healthy session, whose connection a later `connect` may use.
  virtual void release(std::unique_ptr<SinkSession> session) = 0;
};

}  // namespace waybill
