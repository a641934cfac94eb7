#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "mariadb/binlog/column_decoder.h"
#include "ports/changes.h"

namespace waybill::mariadb::binlog {

/// The character set of that name. It must outlive the decoders.
using FindCharset = std::function<const Charset&(const std::string& name)>;

/// Collects the rows events of one table map, and turns them into changes a column at a time.
class RowsDecoder {
 public:
  using Emit = std::function<void(const Changes&)>;

  /// `columns` are those of the definition to decode. `emit` is called whenever the rows would take about
  /// `maxBytes`, and never parts the two images of an update. Throws as `layoutOf`.
  RowsDecoder(const Event& map, const Definition& definition, std::span<const size_t> columns,
              const FindCharset& findCharset, size_t maxBytes, Emit emit);

  /// Whether it is also the decoder for that map.
  bool fits(const Event& map) const { return contentOfMap(map) == map_; }

  /// Gives each image the version after `version`, and advances that. Returns the rows that were changed.
  size_t add(const Event& rows, UInt128& version);
  /// Emits what is left.
  void flush();

 private:
  void refuseMissingColumns(std::string_view present) const;
  const char* addImage(const char* at, const char* end, uint32_t offset);

  std::string map_;
  std::vector<StoredColumn> layout_;
  std::vector<size_t> columns_;
  std::vector<std::string> names_;
  std::vector<ColumnDecoder> decoders_;
  size_t maxBytes_;
  Emit emit_;
  size_t growth_ = 1;
  size_t bytesPerImage_ = 0;

  Buffer event_;  ///< Inflated.
  Buffer images_;
  size_t imageBytes_ = 0;
  size_t inflatedBytes_ = 0;
  Buffer offsets_;  ///< Of every column of every image.
  std::vector<Operation> operations_;
  std::vector<UInt128> versions_;
  Changes changes_;
};

}  // namespace waybill::mariadb::binlog
