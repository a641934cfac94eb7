#include "mssql/changes/change_rows.h"

#include <fmt/core.h>

#include "mssql/changes/lsn.h"
#include "mssql/sql.h"

namespace waybill::mssql::changes {
namespace {

enum Leading : size_t { kCommit, kOperation, kMask, kLeadingColumns };

constexpr int kBeforeUpdate = 3;

std::vector<ColumnType> sentTypes(const Shape& shape, const std::vector<size_t>& columns) {
  std::vector<ColumnType> types;
  for (const size_t column : columns) {
    types.push_back(shape.readings.at(column).sent);
    types.back().nullable = true;
  }
  return types;
}

int operationAt(const tds::RowBlock& block, size_t row) {
  const tds::Cell cell = block.column(kOperation)[row];
  return cell.isNull() || cell.size != sizeof(int32_t) ? -1 : loadUnaligned<int32_t>(cell.data);
}

UInt128 commitOf(tds::Cell cell) {
  if (cell.size == sizeof(uint64_t)) return loadUnaligned<uint64_t>(cell.data);
  return UInt128{__builtin_bswap64(loadUnaligned<uint64_t>(cell.data))} << 16 |
         __builtin_bswap16(loadUnaligned<uint16_t>(cell.data + 8));
}

/// The first column's bit is the lowest of the last byte.
bool isChanged(tds::Cell mask, size_t ordinal) {
  const size_t fromEnd = (ordinal - 1) / 8;
  return mask.isNull() || fromEnd >= mask.size ||
         (mask.data[mask.size - 1 - fromEnd] >> (ordinal - 1) % 8 & 1) != 0;
}

tds::RowBlock rowsOf(tds::RowBlock block, size_t first, size_t end) {
  block.cells += first;
  block.rows = end - first;
  return block;
}

}  // namespace

void spellOrdinal(UInt128 version, std::string& sequence) {
  sequence.clear();
  appendHex(sequence, version, kOrdinalBits / 4);
}

ChangeRows::ChangeRows(const Shape& shape, const std::vector<size_t>& columns, std::vector<LargeColumn> large,
                       ChangeListener& listener)
    : shape_(shape),
      columns_(columns),
      large_(std::move(large)),
      listener_(listener),
      decoder_(sentTypes(shape, columns)) {
  for (const size_t column : columns) appendItem(selectList_, shape.readings[column].expression);
}

uint64_t ChangeRows::read(Link& link, const std::string& sql, const Parameters& parameters,
                          uint64_t maxRowBytes) {
  uint64_t rows = 0;
  link.connection().setMaxRowBytes(maxRowBytes);
  const tds::Completion completion =
      link.connection().execute(sql, parameters, [&](const tds::RowBlock& block) {
        rows += block.rows;
        if (block.rows != 0) add(block);
      });
  link.connection().setMaxRowBytes(SIZE_MAX);
  if (completion.rowCount != rows) refuse("another number of rows than the server counted");
  if (!held_.empty()) refuse("an update without its new values");
  return rows;
}

void ChangeRows::add(const tds::RowBlock& block) {
  const size_t first = held_.empty() ? 0 : 1;
  if (first != 0) emitHeldWith(block);
  const bool endsInPair = operationAt(block, block.rows - 1) == kBeforeUpdate;
  const size_t end = block.rows - (endsInPair ? 1 : 0);
  if (first < end) emit(rowsOf(block, first, end));
  if (endsInPair) hold(block);
}

void ChangeRows::hold(const tds::RowBlock& block) {
  for (size_t i = 0; i < block.columns.size(); ++i) {
    const tds::Cell cell = block.column(i).back();
    std::optional<std::string>& copy = held_.emplace_back();
    if (!cell.isNull()) copy.emplace(cell.bytes()).append(tds::RowBlock::kPadding, '\0');
  }
}

void ChangeRows::emitHeldWith(const tds::RowBlock& block) {
  pair_.clear();
  for (size_t i = 0; i < held_.size(); ++i) {
    const std::optional<std::string>& copy = held_[i];
    pair_.push_back(copy ? tds::Cell{copy->data(), copy->size() - tds::RowBlock::kPadding} : tds::Cell{});
    pair_.push_back(block.column(i).front());
  }
  emit({.columns = block.columns, .rows = 2, .cells = pair_.data(), .stride = 2});
  held_.clear();
}

void ChangeRows::readPlaces(const tds::RowBlock& block) {
  operations_.resize(block.rows);
  versions_.resize(block.rows);
  const std::span<const tds::Cell> commits = block.column(kCommit);
  for (size_t row = 0; row < block.rows; ++row) {
    const int operation = operationAt(block, row);
    if (operation == kUnseen)
      refuse(
          "a row that this login cannot see, as row-level security would cause; use a login that sees every "
          "row");
    if (operation < 1 || operation > 4 || commits[row].isNull()) refuse("an unknown operation");
    if (operation == kBeforeUpdate && (row + 1 == block.rows || operationAt(block, row + 1) != operation + 1))
      refuse("an update without its new values");
    // Operation has CDC's order.
    operations_[row] = static_cast<Operation>(operation - 1);
    const UInt128 commit = commitOf(commits[row]);
    if (commit != lastVersion_ >> kOrdinalBits) lastVersion_ = commit << kOrdinalBits;
    versions_[row] = ++lastVersion_;
  }
}

tds::RowBlock ChangeRows::withUnchangedValues(tds::RowBlock block) {
  filled_.clear();
  for (size_t i = 0; i < block.columns.size(); ++i)
    filled_.insert(filled_.end(), block.column(i).begin(), block.column(i).end());
  for (const auto& [position, ordinal] : large_) {
    tds::Cell* cells = filled_.data() + (kLeadingColumns + position) * block.rows;
    for (size_t row = 0; row < block.rows; ++row) {
      if (operations_[row] == Operation::BeforeUpdate && !isChanged(block.column(kMask)[row], ordinal))
        cells[row] = cells[row + 1];
    }
  }
  block.cells = filled_.data();
  block.stride = block.rows;
  return block;
}

void ChangeRows::emit(const tds::RowBlock& block) {
  readPlaces(block);
  tds::RowBlock values = large_.empty() ? block : withUnchangedValues(block);
  values.columns = values.columns.subspan(kLeadingColumns);
  values.cells += kLeadingColumns * values.stride;
  try {
    listener_.onChanges(0, {decoder_.decode(values), operations_, versions_});
  } catch (const InvalidText& invalid) {
    const SourceColumn& column = shape_.table.columns[columns_[invalid.column()]];
    throw Error(ErrorKind::Value,
                fmt::format("column {} of {} ({}): {}; correct the value or exclude the column, and run "
                            "again with --resnapshot",
                            column.name, shape_.table.name, column.declaredType, invalid.what()));
  }
}

void ChangeRows::refuse(std::string_view what) const {
  throw Error(ErrorKind::Failed, fmt::format("the changes of {} have {}", shape_.table.name, what));
}

}  // namespace waybill::mssql::changes
