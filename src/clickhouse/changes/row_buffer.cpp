#include "clickhouse/changes/row_buffer.h"

#include <fmt/core.h>

#include <numeric>

#include "clickhouse/native_encoder.h"
#include "core/text_list.h"

namespace waybill::clickhouse {
namespace {

/// Under these the server neither splits a block nor copies it to add more rows.
Settings oneBlockSettings() {
  return {{"use_strict_insert_block_limits", "0"},
          {"min_insert_block_size_rows", "0"},
          {"min_insert_block_size_bytes", "0"},
          {"max_insert_threads", "1"},
          {"max_threads", "1"}};
}

}  // namespace

RowBuffer::RowBuffer(std::vector<Layout::Staged> columns) : columns_(std::move(columns)) {}

void RowBuffer::add(const Batch& batch) {
  if (batch.rows == 0) return;
  if (!encoder_) encoder_ = makeNativeEncoder(columns_);
  const std::span<const size_t> sizes = encoder_->measure(batch);
  const size_t tile = std::reduce(sizes.begin(), sizes.end(), encoder_->framingBytes(batch.rows));
  encoder_->write(0, batch.rows, tiles_.reserve(size_ + tile) + size_);
  size_ += tile;
}

std::string RowBuffer::insertHead(const TableName& table) const {
  std::string names;
  for (const Layout::Staged& column : columns_) appendItem(names, quoteName(column.name));
  return fmt::format("INSERT INTO {} ({})", quoteTable(table), names);
}

void RowBuffer::insertInto(Link& link, const TableName& table) {
  const NativeBlock block(columns_, {tiles_.data(), size_});
  link.execute({.sql = insertHead(table) + " FORMAT Native", .settings = oneBlockSettings()}, block.pieces());
  free();
}

void RowBuffer::insertInto(Link& link, const TableName& table, const Claim& claim) {
  std::string structure;
  for (const Layout::Staged& column : columns_)
    appendItem(structure, quoteName(column.name) + " " + sentTypeOf(column));
  const NativeBlock block(columns_, {tiles_.data(), size_});
  claim.execute(link,
                {.sql = fmt::format("{} SELECT * FROM input({}) WHERE {} FORMAT Native", insertHead(table),
                                    quoteText(structure), claim.condition()),
                 .settings = oneBlockSettings()},
                block.pieces());
  free();
}

void RowBuffer::free() {
  encoder_.reset();
  tiles_ = {};
  size_ = 0;
}

}  // namespace waybill::clickhouse
