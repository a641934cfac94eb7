#pragma once

#include <string>
#include <vector>

#include "mariadb/apply/change_buffer.h"
#include "mariadb/apply/generation.h"

namespace waybill::mariadb {

/// Takes the changes of one generation, and applies them as a set. The caller holds the mirror's lock during
/// each call with a link.
class Applier {
 public:
  /// `layout` matches `table`, which has the generation's rows, and `requests`.
  Applier(const Generation& generation, const CatalogTable& table, const Layout& layout,
          std::span<const ColumnRequest> requests, const TableDesign& design);
  Applier(const Applier&) = delete;
  Applier& operator=(const Applier&) = delete;

  /// Creates the stage if it is missing, and empties it. Ends a transaction.
  void prepareStage(Link& link);

  void add(const Changes& changes) { buffer_.add(changes); }
  uint64_t bufferedBytes() const { return buffer_.bytes(); }
  bool hasChanges() const { return !buffer_.empty() || staged_ != 0; }

  /// Moves the buffer to the stage.
  void spill(Link& link);
  /// Readies the stage for `applyStage`, without changing the mirror.
  void completeStage(Link& link);
  void applyStage(Link& link);
  /// For InnoDB: applies all changes in the link's transaction. REPLACE is quicker than DELETE and INSERT,
  /// but would hide a clash in a unique key other than the primary one.
  void apply(Link& link, bool mayReplace);
  /// Follows either. TRUNCATE would end a transaction.
  void emptyStage(Link& link);
  bool hasLargeStage() const;

 private:
  std::span<const LoadedColumn> identity() const;
  std::string hashesMatch() const;
  std::string keysMatch() const;
  std::string finalRows() const;
  void stage(Link& link, const std::string& lines, uint64_t count, int weight);
  void countCopies(Link& link);
  void deleteStaged(Link& link);
  void insertStaged(Link& link);
  std::string touchedRows() const;
  uint64_t run(Link& link, const std::string& sql) const;
  void allowWork(Link& link) const;

  const Generation generation_;
  const std::string table_;  ///< Quoted, as `stage_` is.
  const std::string stage_;
  const std::string refusal_;
  const std::string stageOptions_;
  const size_t keySize_;
  const std::vector<size_t> origins_;
  const std::vector<LoadedColumn> columns_;  ///< The key comes first.
  /// The table's primary key is the key, and takes no two rows for one that the source keeps apart.
  const bool hasPrimaryKey_;
  ChangeBuffer buffer_;
  uint64_t tableRows_;  ///< An estimate, for time-outs.
  uint64_t staged_ = 0;
  uint64_t stagedImages_ = 0;
  uint64_t stagedTombstones_ = 0;
  int spills_ = 0;
};

}  // namespace waybill::mariadb
