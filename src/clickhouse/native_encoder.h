#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "clickhouse/layout.h"

namespace waybill::clickhouse {

/// The column's type in a block. The server builds the dictionary of a LowCardinality column itself.
std::string sentTypeOf(const Layout::Staged& column);

/// Each `write` gives a tile: its number of rows, and for each column the size of the values, any NULL map
/// and the values, these two as Native has them. `columns` need not outlive the encoder.
std::unique_ptr<RowEncoder> makeNativeEncoder(std::span<const Layout::Staged> columns);

/// The tiles of a chunk as one Native block, in pieces that point into the chunk. The server cannot take
/// part of a block for all of it, so a request that is cut anywhere inserts nothing.
class NativeBlock {
 public:
  NativeBlock(std::span<const Layout::Staged> columns, std::string_view chunk);
  NativeBlock(const NativeBlock&) = delete;
  NativeBlock& operator=(const NativeBlock&) = delete;

  uint64_t rows() const { return rows_; }
  std::span<const std::string_view> pieces() const { return pieces_; }

 private:
  uint64_t rows_ = 0;
  std::vector<std::string> headers_;
  std::vector<std::string_view> pieces_;
};

}  // namespace waybill::clickhouse
