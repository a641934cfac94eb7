#pragma once

#include "replicate/replicate.h"

namespace waybill::replicate {

/// What the tables of one reader work with.
struct StreamContext {
  const ReplicateJob& job;
  Server& source;
  Server& target;
  Monitor& monitor;
  const Cancellation& cancellation;
  uint64_t memory = 0;  ///< This reader's share of the limit.
  uint32_t workers = 1;

  /// Rows that wait in the sinks' buffers take this much, and so does what the source holds.
  uint64_t bufferBytes() const { return memory / 6; }

  /// The reader of `table`, with that table's options. Throws ErrorKind::Usage if the source has no such
  /// changes.
  std::unique_ptr<ChangeSource> openSource(const TableName& table,
                                           std::function<bool(const TableName&)> follows = nullptr) const;
};

}  // namespace waybill::replicate
