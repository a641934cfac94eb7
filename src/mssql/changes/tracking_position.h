#pragma once

#include <map>
#include <string>

#include "mssql/changes/shape.h"
#include "ports/changes.h"

namespace waybill::mssql::changes {

/// A Position of Change Tracking. Another tool's offset has only the version.
struct TrackingPosition {
  int64_t version = 0;
  std::string tracking;  ///< Differs once tracking of the table has begun again, except as `hadRows` says.
  std::string internalTable;  ///< Made anew whenever tracking is enabled. Empty if the login may not see it.
  std::string fork;
  std::string seenAt;  ///< When the version was the latest, in UTC.
  /// Set if the table has rows and its tracking began at this very version, so that a TRUNCATE now would
  /// leave every version as it is.
  bool hadRows = false;
  std::map<std::string, int64_t> columnIds;

  static TrackingPosition from(const Position& position);
  Position stored() const;
};

/// Throws unless it is a version in decimal digits.
int64_t versionOfToken(const std::string& token);

/// What the server says about the tracking of one table.
struct TrackingState {
  TrackingPosition now;  ///< Without `hadRows`.
  int64_t beginVersion = 0;
  int64_t minVersion = 0;
};

/// Throws, with the T-SQL that helps, if the table is not tracked or the login may not read its changes.
TrackingState readTrackingState(Link& link, const Subject& subject, bool wasFollowed);

/// Throws, with the remedy, if changes after `at` are gone or if the versions are not those that `at` came
/// from.
void checkContinuity(const TrackingPosition& at, const TrackingState& state, const TableName& table);
[[noreturn]] void refuseRestart(const TableName& table);

}  // namespace waybill::mssql::changes
