#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/table_name.h"
#include "mssql/changes/lsn.h"
#include "mssql/link.h"

namespace waybill::mssql::changes {

struct CapturedColumn {
  std::string name;  ///< In the change table.
  int64_t sourceId = 0;
  size_t ordinal = 0;
};

/// A row of cdc.ddl_history.
struct Alteration {
  Lsn lsn = 0;
  std::string command;
  bool changesType = false;

  bool operator==(const Alteration&) const = default;
};

struct CaptureInstance {
  std::string name;
  std::string identity;  ///< Differs for one that is made again under the same name.
  Lsn start = 0;         ///< It has every change from there on.
  std::vector<CapturedColumn> columns;
  std::vector<Alteration> alterations;  ///< Those after the LSN that was asked about, in order.

  TableName changeTable() const { return {"cdc", name + "_CT"}; }
  bool hasAllAfter(Lsn lsn) const { return start != 0 && start <= lsn + 1; }
};

/// What the schema `cdc` says about one table. The instances are at least as new as `last`.
struct CaptureState {
  Lsn last = 0;                            ///< Every commit up to it has been captured.
  std::vector<CaptureInstance> instances;  ///< The oldest first.
  std::string fork;
  std::string commitTime;  ///< Of the LSN that was asked about. Empty if there is no such commit.
};

CaptureState readCaptureState(Link& link, int32_t table, Lsn after);

/// When the first commit from `lsn` on took place, by the server's local clock.
std::optional<Instant> findCommitFrom(Link& link, Lsn lsn);

/// Why the schema `cdc` cannot be read, and the T-SQL for that. Nothing if it can.
struct Obstacle {
  std::string reason;
  std::string fix;
  bool isDisabled = false;
};
std::optional<Obstacle> findObstacleToCapture(Link& link);

/// The T-SQL that makes a capture instance. Without a name, it gets the default one.
std::string enablingSql(const TableName& table, const std::string& instance = "");

}  // namespace waybill::mssql::changes
