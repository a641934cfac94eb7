#pragma once

#include <string>
#include <vector>

#include "mssql/concealment.h"
#include "mssql/source_columns.h"

namespace waybill::mssql::changes {

/// A table, as the catalog has it now.
struct Subject {
  TableName name;  ///< With its schema.
  SourceEntry entry;
  Concealment concealment;

  bool isMasked(const std::string& column) const;
};

/// The columns that a table's changes have, and how to select each.
struct Shape {
  SourceTable table;
  std::vector<ColumnReading> readings;  ///< One for each of `table.columns`.
  std::vector<std::string> warnings;    ///< Those of the notes that a run repeats.

  void add(ColumnReading reading);
  void warn(const std::string& warning);
  /// Whether a target that fits one fits the other, column by column.
  bool matches(const Shape& other) const;
};

}  // namespace waybill::mssql::changes
