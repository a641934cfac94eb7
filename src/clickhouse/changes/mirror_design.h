#pragma once

#include "clickhouse/layout.h"

namespace waybill::clickhouse {

/// The columns of a mirror's generation, and the statements that depend on them.
///
/// With a key, a row replaces those of its key that have a lower version, and its weight says whether it is
/// a tombstone. Without one, rows with the same values are merged, and their weights add up to their number.
struct MirrorDesign {
  static constexpr std::string_view kVersion = "_waybill_version";

  std::vector<Layout::Staged> columns;
  std::vector<std::string> key;  ///< In the order of sorting.
  std::string partitionKey;

  /// `columns`, then the version and the weight.
  std::vector<Layout::Staged> sentColumns(const Profile& profile) const;
  int64_t weightOf(bool isLive) const;

  std::string generationStatement(const TableName& name) const;
  void createGeneration(Link& link, const TableName& name) const;
  /// A plain MergeTree, which a load fills and verifies without a second copy.
  std::string createSnapshotTable(const TableName& name) const;
  Query copySnapshot(const TableName& into, const TableName& from) const;
  std::string createView(const TableName& name, const TableName& generation, const Profile& profile) const;

  /// A table without partitions, for changes as they come.
  std::string createInlet(const TableName& name) const;
  /// Fills `stage` with the last image of each key in `inlet`, and with a tombstone of that version in the
  /// partition where `generation` has the key now.
  Query placeChanges(const TableName& stage, const TableName& inlet, const TableName& generation,
                     uint64_t tombstoneVersion) const;
};

/// Adds every reason why such a mirror could not be right.
MirrorDesign designMirror(Link& link, Layout& layout, std::span<const ColumnRequest> requests,
                          const TableDesign& design, Problems& problems);

}  // namespace waybill::clickhouse
