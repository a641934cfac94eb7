#pragma once

#include "mssql/layout.h"

namespace waybill::mssql {

/// The steps of the publishing transaction, as SinkSession describes them. The arguments must outlive it.
class Publication {
 public:
  Publication(Link& link, const Layout& layout, const RunRecord& run)
      : link_(link), layout_(layout), run_(run) {}

  std::optional<uint64_t> begin(const Replacement& replacement);
  uint64_t insert(const StagedRows& staged);
  bool record(const Receipt& receipt);
  void commit();

 private:
  /// The table as it is now, locked. Nothing if it has yet to be created.
  std::optional<CatalogTable> lockTable(const Replacement& replacement);
  std::optional<uint64_t> removeRows(const CatalogTable& table, const Replacement& replacement);
  void setScope(const std::optional<TargetWindow>& window);

  Link& link_;
  const Layout& layout_;
  const RunRecord& run_;
  std::string replaced_;  ///< The table, and the WHERE clause of a window.
  Parameters bounds_;
};

bool tableHasRows(Link& link, const TableName& table);

}  // namespace waybill::mssql
