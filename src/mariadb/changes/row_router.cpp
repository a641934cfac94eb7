#include "mariadb/changes/row_router.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/unicode.h"

namespace waybill::mariadb {
namespace {

/// A version is the file's number, the offset of the transaction, and a count of the table's row images.
constexpr int kCountBits = 48;
constexpr int kOffsetBits = 48;

/// Rows are decoded while they are still in the processor's cache.
constexpr uint64_t kMostBytesPerTable = 256 << 10;
constexpr uint64_t kLeastBytesPerTable = 8 << 10;
/// The server gives a table a new id whenever it opens it.
constexpr size_t kMostTableIds = 4096;

}  // namespace

RowRouter::RowRouter(const ServerLog& log, std::span<const ReadTable> tables, uint64_t maxBytes, bool spells)
    : log_(log),
      tables_(tables),
      bytesPerTable_(std::clamp(maxBytes / (tables.size() + 1), kLeastBytesPerTable, kMostBytesPerTable)),
      spells_(spells),
      foldsNames_(log.session()->facts().foldsTableNames),
      routes_(tables.size()) {
  for (size_t i = 0; i < tables.size(); ++i) cursors_.emplace(keyOf(tables[i].cursor.table), i);
}

std::pair<std::string, std::string> RowRouter::keyOf(const TableName& table) const {
  if (foldsNames_) return {foldCase(table.schema), foldCase(table.name)};
  return {table.schema, table.name};
}

std::optional<size_t> RowRouter::find(const TableName& table) const {
  const auto found = cursors_.find(keyOf(table));
  return found == cursors_.end() ? std::nullopt : std::optional(found->second);
}

void RowRouter::beginTransaction(binlog::Place place, const binlog::Gtid& gtid) {
  firstVersion_ = (UInt128{place.file} << kOffsetBits | place.offset) << kCountBits;
  gtid_ = gtid;
  if (mapped_.size() <= kMostTableIds) return;
  mapped_.clear();
  lastMapped_ = nullptr;
}

RowRouter::Mapped& RowRouter::mappedFor(const binlog::Event& mapOrRows) {
  const uint64_t id = binlog::tableIdOf(mapOrRows);
  if (lastMapped_ == nullptr || lastMapped_->first != id) lastMapped_ = &*mapped_.try_emplace(id).first;
  return lastMapped_->second;
}

void RowRouter::map(const binlog::Event& map) {
  Mapped& mapped = mappedFor(map);
  if (const std::string_view name = binlog::nameOfMap(map); name != mapped.name)
    mapped = {std::string(name), find(binlog::decodeName(name))};
  if (!mapped.cursor || !tables_[*mapped.cursor].takesRows()) return;
  const auto& decoder = routes_[*mapped.cursor].decoder;
  if (!decoder || !decoder->fits(map)) plan(*mapped.cursor, map);
}

void RowRouter::plan(size_t cursor, const binlog::Event& map) {
  Route& route = routes_[cursor];
  if (route.decoder) route.decoder->flush();
  const auto findCharset = [&](const std::string& name) -> const Charset& {
    if (!charsets_.contains(name)) charsets_.emplace(name, log_.session()->charset(name));
    return charsets_.at(name);
  };
  const auto emit = [this, cursor, &route](const Changes& changes) {
    emitting_ = &route;
    listener_->onChanges(cursor, changes);
    if (spells_) route.gtids.erase(route.gtids.begin(), route.gtids.end() - 1);
  };
  const ReadTable& table = tables_[cursor];
  route.decoder = std::make_unique<binlog::RowsDecoder>(map, table.definition.value(), table.cursor.columns,
                                                        findCharset, bytesPerTable_, emit);
}

size_t RowRouter::add(const binlog::Event& rows) {
  const auto& [name, cursor] = mappedFor(rows);
  if (name.empty()) binlog::refuseLog("rows without a table map in transaction " + gtid_.text());
  if (!cursor || !tables_[*cursor].takesRows()) return 0;
  Route& route = routes_[*cursor];
  if (!route.decoder) binlog::refuseLog("rows before their table map in transaction " + gtid_.text());
  if (route.version < firstVersion_) {
    route.version = firstVersion_;
    if (spells_) route.gtids.emplace_back(firstVersion_, gtid_);
  }
  return route.decoder->add(rows, route.version);
}

void RowRouter::flush() {
  for (const Route& route : routes_) {
    if (route.decoder) route.decoder->flush();
  }
}

void RowRouter::spell(UInt128 version, EventPlace& place) const {
  const auto& [first, gtid] =
      *(std::ranges::partition_point(emitting_->gtids, [&](const auto& one) { return one.first < version; }) -
        1);
  place.position.clear();
  place.sequence.clear();
  fmt::format_to(std::back_inserter(place.position), "{}-{}-{}", gtid.domain, gtid.server, gtid.sequence);
  fmt::format_to(std::back_inserter(place.sequence), "{:015}", static_cast<uint64_t>(version - first));
}

}  // namespace waybill::mariadb
