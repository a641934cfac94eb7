#pragma once

#include <functional>
#include <memory>

#include "mssql/changes/shape.h"
#include "mssql/link_pool.h"
#include "ports/change_source.h"
#include "ports/server.h"

namespace waybill::mssql::changes {

/// What a snapshot asks of its change source.
struct SnapshotSteps {
  std::function<std::optional<Shape>(Problems&)> describe;
  /// A position from which nothing is missed that a scan begun after the call does not see.
  std::function<Position()> start;
  /// Throws unless the changes after the position can still be read.
  std::function<void(const Position&)> check;
};

/// A plain read of the table, with the columns that its changes have.
std::unique_ptr<Snapshot> makeSnapshot(LinkPool& pool, SourceOptions options, SnapshotSteps steps,
                                       const Cancellation& cancellation);

}  // namespace waybill::mssql::changes
