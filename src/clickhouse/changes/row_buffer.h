#pragma once

#include "clickhouse/changes/claim.h"
#include "clickhouse/layout.h"
#include "core/buffer.h"

namespace waybill::clickhouse {

/// Encoded rows on their way to the server. Each insert is one block, and leaves the buffer freed.
class RowBuffer {
 public:
  RowBuffer() = default;
  explicit RowBuffer(std::vector<Layout::Staged> columns);

  /// Throws BadValue.
  void add(const Batch& batch);
  size_t bytes() const { return size_; }

  void insertInto(Link& link, const TableName& table);
  /// Only for as long as `claim` stands.
  void insertInto(Link& link, const TableName& table, const Claim& claim);

 private:
  std::string insertHead(const TableName& table) const;
  void free();

  std::vector<Layout::Staged> columns_;
  std::unique_ptr<RowEncoder> encoder_;
  Buffer tiles_;
  size_t size_ = 0;
};

}  // namespace waybill::clickhouse
