#include "mariadb/table_limits.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/text_list.h"
#include "mariadb/sql.h"

namespace waybill::mariadb {
namespace {

constexpr uint64_t kMostServerRowBytes = 65'535;
/// Headers, hidden columns, and the key that a stage may get.
constexpr uint64_t kRowOverhead = 48;
constexpr uint64_t kBlobPointerBytes = 12;
/// InnoDB keeps a column in its page unless it can be longer than this.
constexpr uint64_t kLongestInlineColumn = 255;
/// What a longer column takes in the page: as CREATE TABLE reckons, and at worst, since short values stay.
constexpr uint64_t kOffPageBytes = 21;
constexpr uint64_t kLongestInlineValue = 42;
constexpr size_t kMostKeyParts = 32;
constexpr uint64_t kPrefixLength = 191;

bool isLarge(const DataType& type) {
  return type.family == Family::Text || type.family == Family::Blob || type.family == Family::Geometry;
}

uint64_t lengthBytes(const LoadedColumn& column) {
  return !column.values.isString() ? 0 : storedBytes(column.type) > kLongestInlineColumn ? 2 : 1;
}

bool fitsServerRow(std::span<const LoadedColumn> columns) {
  uint64_t bytes = kRowOverhead + columns.size() / 8;
  for (const LoadedColumn& column : columns)
    bytes += isLarge(column.type) ? kBlobPointerBytes : storedBytes(column.type) + lengthBytes(column);
  return bytes <= kMostServerRowBytes;
}

bool fitsPage(std::span<const LoadedColumn> columns, uint64_t longColumnBytes, uint32_t pageBytes) {
  constexpr uint64_t kPageOverhead = 66;
  constexpr uint64_t kLongestRecord = 16'383;
  uint64_t bytes = kRowOverhead + columns.size() / 8;
  for (const LoadedColumn& column : columns) {
    const uint64_t stored = storedBytes(column.type);
    bytes += isLarge(column.type) || stored > kLongestInlineColumn ? longColumnBytes
                                                                   : stored + lengthBytes(column);
  }
  return bytes <= std::min(pageBytes / 2 - kPageOverhead, kLongestRecord);
}

uint64_t mostKeyBytes(uint32_t pageBytes) {
  return std::min<uint64_t>(3072, pageBytes * 3 / 16);
}

}  // namespace

std::optional<std::vector<std::string>> fitRow(std::span<const LoadedColumn> columns,
                                               std::vector<LoadedColumn*> movable, uint32_t pageBytes,
                                               int serverVersion) {
  std::erase_if(movable, [](const LoadedColumn* column) {
    return !column->values.isString() || isLarge(column->type);
  });
  std::ranges::stable_sort(movable, std::greater(),
                           [](const LoadedColumn* column) { return storedBytes(column->type); });
  std::vector<std::string> moved;
  for (LoadedColumn* column : movable) {
    const uint64_t bytes = storedBytes(column->type);
    const uint64_t afterwards = bytes > kLongestInlineValue ? kLongestInlineValue : kOffPageBytes;
    const bool helpsPage =
        bytes <= kLongestInlineColumn && bytes >= afterwards && !fitsPage(columns, afterwards, pageBytes);
    if (!helpsPage && fitsServerRow(columns)) continue;
    moved.push_back(column->name);
    *column = declareColumn(column->name, largeDeclaration(column->values.kind, bytes),
                            column->values.nullable, serverVersion)
                  .value();
  }
  if (!fitsServerRow(columns) || !fitsPage(columns, kOffPageBytes, pageBytes)) return std::nullopt;
  return moved;
}

bool fitsIndex(std::span<const LoadedColumn* const> key, uint32_t pageBytes) {
  uint64_t bytes = 0;
  for (const LoadedColumn* column : key) {
    if (isLarge(column->type)) return false;
    bytes += storedBytes(column->type);
  }
  return key.size() <= kMostKeyParts && bytes <= mostKeyBytes(pageBytes);
}

std::string indexParts(std::span<const LoadedColumn* const> key, uint32_t pageBytes) {
  const bool whole = fitsIndex(key, pageBytes);
  std::string parts;
  uint64_t bytes = 0;
  for (const LoadedColumn* column : key.first(std::min(key.size(), kMostKeyParts))) {
    const DataType& type = column->type;
    const bool cut = !whole && column->values.isString() && (isLarge(type) || type.length > kPrefixLength);
    // The server allows 255 bytes for the smallest TEXT and BLOB, whatever the character set.
    const uint64_t prefix = std::min(kPrefixLength, isLarge(type) ? storedBytes(type) / 4 : kPrefixLength);
    bytes += cut ? prefix * 4 : storedBytes(type);
    if (bytes > mostKeyBytes(pageBytes)) break;
    appendItem(parts, quoteName(column->name) + (cut ? fmt::format("({})", prefix) : ""));
  }
  return parts;
}

}  // namespace waybill::mariadb
