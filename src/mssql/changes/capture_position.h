#pragma once

#include <map>
#include <string>

#include "mssql/changes/capture_catalog.h"
#include "mssql/changes/shape.h"
#include "ports/changes.h"

namespace waybill::mssql::changes {

/// A Position of CDC. Another tool's offset has only the LSN.
struct CapturePosition {
  struct Column {
    std::string declaration;  ///< In the change table, as of `lastAlteration`.
    int codePage = 0;
    bool nullable = false;  ///< Changes that are still to come may have NULL.
  };

  Lsn lsn = 0;
  std::string instance;  ///< Its identity.
  /// The log after a restore can have the same LSN again, but not at the same time.
  std::string commitTime;
  std::string fork;
  Lsn lastAlteration = 0;
  std::map<std::string, Column> columns;  ///< By their names in the change table.

  static CapturePosition from(const Position& position);
  Position stored() const;
};

/// The instance that a table is to end up with: the one named, or else the newest. Null if there is none.
const CaptureInstance* findWanted(const CaptureState& state, const std::string& name);

/// The instance that has the changes after `at`. Throws, with the remedy, if some are gone or if the log is
/// not the one that `at` came from. `state` was read for `at`.
const CaptureInstance& instanceAfter(const CapturePosition& at, const CaptureState& state,
                                     const CaptureInstance& wanted, const TableName& table);

}  // namespace waybill::mssql::changes
