#pragma once

#include <memory>

#include "mariadb/layout.h"
#include "mariadb/link.h"

namespace waybill::mariadb {

/// The steps of a publication, as SinkSession describes them.
class Publication {
 public:
  virtual ~Publication() = default;

  virtual std::optional<uint64_t> removeRows() = 0;
  virtual uint64_t insert(const StagedRows& staged) = 0;
  /// For a CustomSql gate.
  virtual uint64_t countFaults(const Gate& gate) = 0;
  virtual bool record(const Receipt& receipt) = 0;
  virtual void commit() = 0;
};

/// Keeps other publications of the table out, checks that it is still as planned, and chooses how to publish.
/// `link`, `layout` and `run` must outlive the result.
std::unique_ptr<Publication> openPublication(Link& link, const Layout& layout, const RunRecord& run,
                                             const Replacement& replacement);

/// `suffix` may lock what is read.
bool tableHasRows(Link& link, const TableName& table, std::string_view suffix = "");

}  // namespace waybill::mariadb
