#pragma once

#include <memory>
#include <string>
#include <vector>

#include "ports/change_source.h"
#include "replicate/replicate_job.h"

namespace waybill::replicate {

/// Whose events a log's rows are.
struct LogIdentity {
  std::string pipeline;
  Backend backend = Backend::Cdc;
  TableName source;
  TableName target;

  std::string_view backendId() const;
  std::string routeId() const;
  std::string streamId() const;
};

/// The columns of a table's changes, as its events name them.
struct LoggedColumns {
  std::vector<std::string> names;
  std::vector<ColumnType> types;
  std::vector<size_t> key;
};

struct LoggedSnapshot {
  TableSource& rows;                      ///< Admitted.
  std::vector<size_t> columns;            ///< Those of `rows` that are logged.
  std::function<std::string()> position;  ///< Called once the read has begun.
  bool replacesRows = false;              ///< The log has earlier rows, so a truncation comes first.
};

/// Turns changes into the rows of a log, in the format of docs/replication.md. One thread.
class EventLog {
 public:
  using Emit = std::function<void(const Batch&)>;

  /// The log's own columns.
  static const SourceTable& table();

  static std::unique_ptr<EventLog> make(const LogIdentity& identity, const LoggedColumns& columns);
  virtual ~EventLog() = default;

  /// Leaves out those of the next changes that another tool has logged, as `ChangeSink::eventsBeyond` gives
  /// them.
  virtual void skip(const std::vector<TextRow>& events) = 0;
  /// Calls `emit` with rows of `table()`, a bounded number at a time. Gives the number of changes that it
  /// left out. Throws BadValue.
  virtual uint64_t format(const Changes& changes, const ChangeSource& source, const Emit& emit) = 0;
  /// The event that says that all the table's rows are gone.
  virtual void formatTruncation(const std::string& position, const Emit& emit) = 0;
  /// A source of `table()` with an event for each row. The rows and this object must outlive it.
  virtual std::unique_ptr<TableSource> eventsOf(LoggedSnapshot snapshot) = 0;
};

}  // namespace waybill::replicate
