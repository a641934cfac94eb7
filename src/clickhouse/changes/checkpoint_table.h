#pragma once

// `waybill.checkpoints`, which docs/journal.md describes.

#include <optional>
#include <string>

#include "clickhouse/changes/claim.h"
#include "ports/change_sink.h"

namespace waybill::clickhouse {

/// A checkpoint, and the table whose rows it describes.
struct BoundCheckpoint {
  std::string tableUuid;  ///< Empty if there is no checkpoint.
  std::string text;
};

/// A stream's row. It is written before the step that it announces, so it holds for either outcome.
struct CheckpointEntry {
  uint64_t sequence = 0;
  uint64_t lastVersion = 0;  ///< No row of a mirror has a greater one.
  BoundCheckpoint next;
  BoundCheckpoint previous;
  std::string proof;  ///< How to find rows of the step in the table. Empty if `next` does not depend on any.
  std::string stage;  ///< The table that the step attaches, if any.
};

/// The arguments must outlive it.
class CheckpointTable {
 public:
  CheckpointTable(Link& link, const ChangeSinkOptions& options) : link_(link), options_(options) {}

  /// Nothing if even the table is missing. An entry with sequence 0 if the stream has none.
  std::optional<CheckpointEntry> read();
  void create();
  /// False, and writes nothing, unless the target is the table with this UUID and feeds no materialized view.
  /// An empty `targetUuid` asks for nothing.
  bool write(const Claim& claim, const CheckpointEntry& entry, const std::string& targetUuid);

 private:
  Query ofStream(std::string sql) const;

  Link& link_;
  const ChangeSinkOptions& options_;
};

}  // namespace waybill::clickhouse
