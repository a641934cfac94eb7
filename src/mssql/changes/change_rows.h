#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "mssql/changes/shape.h"
#include "mssql/row_decoder.h"
#include "ports/change_source.h"

namespace waybill::mssql::changes {

/// A change's version is its commit (an LSN, or a version of Change Tracking), and then this many bits for
/// its place within that, counted from 1.
inline constexpr int kOrdinalBits = 48;

/// The sequence of a log's event.
void spellOrdinal(UInt128 version, std::string& sequence);

/// Turns the rows of one query into Changes, a block at a time.
///
/// Each row starts with its commit (big-endian bytes, or a bigint), its operation as CDC numbers them (an
/// int) and CDC's update mask. They come in the order of change.
class ChangeRows {
 public:
  /// The operation of a row that Change Tracking lists as present, and that the table does not show.
  static constexpr int kUnseen = 0;

  /// A column that CDC leaves NULL in a before image unless the update changed it.
  struct LargeColumn {
    size_t position = 0;  ///< Among the chosen ones.
    size_t ordinal = 0;   ///< Its bit in the mask, from 1.
  };

  /// `shape` must outlive it. `columns` are positions in it.
  ChangeRows(const Shape& shape, const std::vector<size_t>& columns, std::vector<LargeColumn> large,
             ChangeListener& listener);

  /// The chosen columns, for the select list.
  const std::string& selectList() const { return selectList_; }
  /// Runs the query, and gives the number of its rows.
  uint64_t read(Link& link, const std::string& sql, const Parameters& parameters, uint64_t maxRowBytes);

 private:
  void add(const tds::RowBlock& block);
  /// Keeps the block's last row until its after image has arrived.
  void hold(const tds::RowBlock& block);
  void emitHeldWith(const tds::RowBlock& block);
  /// `block` does not end with a before image.
  void emit(const tds::RowBlock& block);
  void readPlaces(const tds::RowBlock& block);
  tds::RowBlock withUnchangedValues(tds::RowBlock block);
  [[noreturn]] void refuse(std::string_view what) const;

  const Shape& shape_;
  const std::vector<size_t> columns_;
  const std::vector<LargeColumn> large_;
  ChangeListener& listener_;
  std::string selectList_;
  RowDecoder decoder_;

  std::vector<Operation> operations_;
  std::vector<UInt128> versions_;
  UInt128 lastVersion_ = 0;
  std::vector<std::optional<std::string>> held_;
  std::vector<tds::Cell> pair_;
  std::vector<tds::Cell> filled_;
};

}  // namespace waybill::mssql::changes
