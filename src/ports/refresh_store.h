#pragma once

#include <chrono>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "ports/journal.h"
#include "ports/refresh_records.h"

namespace waybill {

struct ModelDefinition {
  struct Column {
    std::string name;
    std::string type;
    bool notNull = false;
  };

  std::string database;
  TableName relation;
  std::string sql;
  std::vector<Column> columns;
  std::vector<std::string> key;
  std::string eventTime;
  std::optional<uint64_t> mostRows;  ///< In one day.
  std::chrono::milliseconds lockTimeout{0};
  /// How long the model may run without an answer, if that is longer than the connection's time-out.
  std::chrono::milliseconds patience{0};
};

enum class Image { Before, After };

/// The table that a model's days are merged into. One thread. A `fence` is a run of the relation's journal.
class ModelTable {
 public:
  virtual ~ModelTable() = default;

  /// The table's id, or nothing if it is missing. Throws Blocked unless it has the contract's columns.
  virtual std::optional<int64_t> inspect() = 0;
  virtual void create() = 0;

  // These follow an `inspect` that found the table.

  /// Refuses a table whose keys or side effects would make a merge wrong, and indexes its event time.
  virtual void prepareForMerges() = 0;
  /// Throws Blocked unless the model is one read-only query of the contract's columns, which does not read
  /// this table.
  virtual void proveModel() = 0;
  /// Follows `proveModel`. Upserts the model's rows of the attempt's day, and saves both images and the
  /// attempt, in one transaction. Gives the attempt as stored, or nothing if the fence is lost. If this
  /// throws, `RefreshStore::settleMerge` tells what happened.
  virtual std::optional<Attempt> merge(const RunRecord& fence, Attempt attempt) = 0;
  /// Throws Blocked unless the images are whole, and the table's day is still the after image.
  virtual void checkImages(const Attempt& attempt) = 0;
  /// Does that, puts the before image back and stores `attempt`, in one transaction. False if the fence is
  /// lost.
  virtual bool restore(const RunRecord& fence, const Attempt& attempt) = 0;
};

/// What one commit stores. A complete attempt also becomes the checkpoint of its day.
struct Records {
  std::optional<Attempt> attempt;
  std::optional<Head> head;
  std::optional<Summary> summary;
  std::optional<Deletion> deletion;
  bool dropsImages = false;       ///< Those of `attempt`.
  bool voidsCheckpoints = false;  ///< Those of `head`, whose table may lack what their attempts wrote.
};

/// How far a model has come with one day.
struct DayCheckpoint {
  int64_t revision = 0;  ///< The latest that is complete.
  bool stands = false;   ///< It has not been voided since.
};

/// Empty members select everything.
struct SummaryFilter {
  std::string workflow;
  std::string runKey;
  std::string firstDay;
  std::string lastDay;
  size_t limit = 0;
};

/// The refresh job's records in the database of its models. One thread. Every call may be repeated.
class RefreshStore {
 public:
  virtual ~RefreshStore() = default;

  virtual bool exists() = 0;
  virtual void create() = 0;
  /// For later calls. `cancellation` must outlive them.
  virtual void setCancellation(const Cancellation& cancellation) = 0;

  // The store and `cancellation` must outlive what these two give.
  virtual std::unique_ptr<Journal> openJournal(const TableName& table, std::chrono::milliseconds lockTimeout,
                                               const Cancellation& cancellation) = 0;
  virtual std::unique_ptr<ModelTable> modelTable(ModelDefinition model, const Cancellation& cancellation) = 0;
  /// A table that can be read as a source.
  virtual TableName imageOf(const Attempt& attempt, Image image) const = 0;

  // These need the store to exist.

  virtual std::optional<Head> head(const TableName& relation) = 0;
  virtual std::optional<Attempt> openAttempt(const TableName& relation) = 0;
  /// Oldest first.
  virtual std::vector<Attempt> attemptsOf(const Summary& summary,
                                          const std::vector<TableName>& relations) = 0;
  virtual std::vector<Attempt> attemptsWithImages(const TableName& relation) = 0;
  virtual DayCheckpoint checkpoint(const TableName& relation, const std::string& day) = 0;
  /// The one last written first.
  virtual std::vector<Summary> summaries(const SummaryFilter& filter) = 0;
  virtual std::vector<Deletion> unfinishedDeletions(const TableName& relation) = 0;

  /// False, with nothing changed, if the fence is lost.
  virtual bool commit(const RunRecord& fence, const Records& records) = 0;
  /// Waits for the attempt's merge if that is committing, and else keeps it from ever doing so. Gives the
  /// attempt with its final outcome, or nothing if the fence is lost.
  virtual std::optional<Attempt> settleMerge(const RunRecord& fence, const Attempt& attempt) = 0;
};

}  // namespace waybill
