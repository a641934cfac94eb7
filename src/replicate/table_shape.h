#pragma once

#include "load/column_selection.h"
#include "replicate/checkpoint.h"
#include "replicate/replicate_job.h"

namespace waybill::replicate {

/// Which of a table's columns are followed, and what they are to be in the target.
struct TableShape {
  SourceTable table;
  std::vector<SelectedColumn> selected;
  TableDesign design;
  std::vector<size_t> key;  ///< Positions in `selected`.

  const SourceColumn& sourceOf(size_t position) const {
    return table.columns[selected[position].sourceIndex];
  }
  std::vector<size_t> sourceIndexes() const;
  std::vector<ColumnRequest> requests() const;
  std::vector<Checkpoint::Column> stored() const;
  std::vector<std::string> keyNames() const;
};

/// Unless the stream `isNew`, it may exclude a column that the table has lost.
TableShape shapeOf(const ReplicateJob& job, const LoadJob& load, SourceTable table, bool isNew,
                   Problems& problems);

/// How a table's columns now differ from those of its checkpoint.
struct ShapeChange {
  enum class Kind {
    None,
    Widened,   ///< Every stored value is still right.
    Extended,  ///< The target lacks values, which only a snapshot has.
    Lossy,     ///< The source may have changed or lost values without logging it.
  };
  Kind kind = Kind::None;
  std::string description;
};

ShapeChange compareShapes(const Checkpoint& before, const TableShape& now);

}  // namespace waybill::replicate
