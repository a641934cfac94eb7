#pragma once

#include "mssql/changes/capture_position.h"
#include "mssql/link_pool.h"

namespace waybill::mssql::changes {

/// How the changes of one capture instance are read from some position on.
struct CaptureColumns {
  Shape shape;
  /// For each column of the shape: its bit in the update mask if a before image can lack its value, or else
  /// 0.
  std::vector<size_t> largeOrdinals;
  /// Selects from the change table, for each column of the shape, what its reading refers to.
  std::vector<std::string> stored;
  /// For each column of the shape: a change of type since the position that may have altered its values,
  /// whatever its type is now. Mostly empty.
  std::vector<std::string> losses;
  std::map<std::string, CapturePosition::Column> known;  ///< For the next position.
  /// The shape holds only before this LSN, where a column is dropped. 0 if there is no such limit.
  Lsn end = 0;
  /// The table has been altered, and the change table may still be waiting for that.
  bool awaitsAlteration = false;
  /// A column is gone, and the history does not yet say from where on.
  bool awaitsDrop = false;
};

struct CaptureSubject {
  const Subject& table;
  const Subject& changeTable;
  const CaptureInstance& instance;
};

/// Adds to `shape` the columns that the changes after `at` have; with null, those of a snapshot now.
CaptureColumns planCaptureColumns(Link& link, LinkPool& pool, const CaptureSubject& subject,
                                  const CapturePosition* at, Shape shape);

/// The commit of the first change in (`after`, `before`), or 0.
Lsn findFirstChange(Link& link, const CaptureInstance& instance, Lsn after, Lsn before);

}  // namespace waybill::mssql::changes
