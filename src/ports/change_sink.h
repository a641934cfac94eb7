#pragma once

#include <chrono>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "ports/changes.h"
#include "ports/staged_sink.h"
#include "ports/statement.h"

namespace waybill {

enum class StreamMode {
  Mirror,  ///< The table's current rows.
  Log,     ///< A row for each change, in the columns of docs/replication.md. Several streams may share one.
};

struct ChangeSinkOptions {
  TableName table;  ///< With its schema.
  StreamMode mode = StreamMode::Mirror;
  std::string stream;  ///< In a log, its `dpone_cdc_stream_id`. Empty for a mirror.
  std::chrono::milliseconds lockTimeout{0};
};

/// The target of one table's changes, and the keeper of its checkpoint: a text that always describes
/// exactly the rows that readers see, whatever fails when. If the target is dropped, so is its checkpoint.
///
/// A snapshot, and any change of columns, builds a new generation of the table out of sight.
/// One thread at a time, but not always the same. It holds no connection or buffer between batches.
/// After any exception, destroy it: the next `claim` settles what was left.
class ChangeSink {
 public:
  virtual ~ChangeSink() = default;

  /// Writes nothing.
  virtual std::optional<std::string> checkpoint() = 0;
  /// Makes whatever an earlier claimant still sends ineffective, settles and cleans up what it left, and
  /// gives the checkpoint. Each later step throws ErrorKind::Failed once another has claimed the table.
  virtual std::optional<std::string> claim() = 0;

  /// Fixes the columns of the next generation, and adds every reason not to build it, such as a table of
  /// that name which is not ours. `design.key` identifies a row. Writes nothing.
  virtual TargetPlan plan(std::span<const ColumnRequest> requests, const TableDesign& design,
                          Problems& problems) = 0;
  /// Creates it empty, and names it for the load job, which fills the planned columns.
  virtual TableName beginGeneration() = 0;
  /// Shows it to readers in one step: instead of a mirror's rows, and after a log's.
  virtual void switchGeneration(const std::string& checkpoint) = 0;
  /// Removes a mirror and its checkpoint. A log stays.
  virtual void drop() = 0;

  /// Readies `add` for the current generation, and gives its types for these of its columns.
  /// It is `sameAsSource` if a statement would do to it what it does to the source's table.
  struct Opened {
    std::vector<TargetColumn> columns;
    bool sameAsSource = false;
  };
  virtual Opened open(std::span<const ColumnRequest> requests, const TableDesign& design) = 0;
  /// Takes changes in those types. A log gets only rows. Throws BadValue as a RowEncoder does.
  virtual void add(const Changes& changes) = 0;
  /// Shows all that was added, if anything, in one step, and makes it and the checkpoint durable.
  virtual void commit(const std::string& checkpoint) = 0;
  /// Frees the buffer. What it held waits in the target, where no reader sees it.
  virtual void spill() = 0;
  virtual uint64_t bufferedBytes() const = 0;
  /// The rows that readers see in the table.
  virtual uint64_t countRows() = 0;

  /// For a log that has no checkpoint, or an older one than its offset: gives the stream's events whose
  /// position is one that `isLater` accepts, as another tool may have left them.
  virtual std::vector<TextRow> eventsBeyond(const std::function<bool(const std::string&)>& /*isLater*/) {
    return {};
  }
};

/// Applies a batch that has statements: all its tables, in one transaction. The sinks are those of the same
/// Server, by cursor. One thread at a time. After any exception, destroy it.
class Replayer {
 public:
  virtual ~Replayer() = default;
  /// Applies what has been added to the tables that the statement uses, and then the statement.
  virtual void replay(const Statement& statement, std::span<ChangeSink* const> sinks) = 0;
  /// As `ChangeSink::commit`, for each sink that is given a checkpoint.
  virtual void commit(std::span<ChangeSink* const> sinks,
                      std::span<const std::optional<std::string>> checkpoints) = 0;
};

}  // namespace waybill
