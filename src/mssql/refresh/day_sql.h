#pragma once

// The statements of a merge. In them @p1 and @p2 are the start and the end of the day.

#include <string>
#include <vector>

#include "mssql/catalog.h"
#include "mssql/query_text.h"

namespace waybill::mssql {

/// A column of the model's table.
struct ModelColumn {
  std::string name;
  SqlType type;
  bool inKey = false;
  bool required = false;  ///< NULL is refused.
  SqlType produced;       ///< What the model gives. Only `DaySql::evaluation` and its checks use it.
};

/// A kind of row that must not be merged.
struct RowCheck {
  std::string condition;
  std::string fault;  ///< Continues "a row ...".
};

/// Tables are given by their quoted names.
class DaySql {
 public:
  DaySql(const TableName& table, std::vector<ModelColumn> columns, size_t eventTime, Dialect dialect);

  /// Makes the stage, with room for what `stageChecks` need.
  std::string stageCreation(const std::string& stage) const;
  /// Fills it with the model's rows of the day and those without an event time. `most` of 0 means all.
  std::string evaluation(Relation model, const std::string& stage, uint64_t most) const;
  std::vector<RowCheck> nullChecks() const;
  /// Those, and that no value was changed on its way into the contract's type.
  std::vector<RowCheck> stageChecks() const;
  /// The key of a row that fails, with the position of its check as `waybill_check`.
  std::string firstFault(const std::string& rows, const std::vector<RowCheck>& checks) const;
  /// A key that stands twice.
  std::string firstDuplicate(const std::string& rows) const;

  std::string imageCreation(const std::string& image) const;
  /// Also keeps other writers out of the day.
  std::string imageFilling(const std::string& image) const;
  std::string updateFrom(const std::string& rows) const;
  std::string insertFrom(const std::string& rows) const;
  std::string deleteAllBut(const std::string& rows) const;
  /// Counts `day_rows`, `before_rows`, `after_rows`, and as `same_rows` those of the day that `after` has
  /// too.
  std::string imageCounts(const std::string& before, const std::string& after) const;

 private:
  struct Witness;

  std::vector<Witness> witnesses() const;
  std::string names(bool keyOnly = false) const;
  std::string inDay(std::string_view qualifier) const;
  std::string sameKey() const;
  std::string anyDifference() const;

  std::string table_;
  std::string qualifier_;  ///< For the table's columns.
  std::vector<ModelColumn> columns_;
  size_t eventTime_;
  Dialect dialect_;
};

/// Whether DaySql can tell every two values of the type apart.
bool isComparable(const SqlType& type);
/// Whether the two differ at most in collation, in taking NULL, and as decimal and numeric do.
bool isSameType(SqlType one, const SqlType& other);

}  // namespace waybill::mssql
