#pragma once

#include <functional>
#include <string>
#include <vector>

#include "mssql/layout.h"

namespace waybill::mssql {

/// The stage tables of one run, through one connection. The arguments must outlive it.
///
/// A stage is a heap with the target's types and collations. Its columns all take NULL, so that one wire
/// form serves for every stage; NOT NULL is checked before encoding, and again by the target.
class Stages {
 public:
  Stages(Link& link, const Layout& layout, const RunRecord& run) : link_(link), layout_(layout), run_(run) {}

  /// `definer` runs the statements, and may be another connection.
  bool create(Link& definer, uint32_t stage);
  uint64_t append(uint32_t stage, std::string_view rows);
  uint64_t countRows(uint32_t stage);
  uint64_t readBack(uint32_t stage, const std::function<void(const Batch&)>& onBatch);

 private:
  /// Throws unless the server would store exactly the text that is staged for xml and the like.
  void checkParsedColumns(uint32_t stage);
  std::string noRowsSql(uint32_t stage) const;
  void setWireColumns(std::vector<tds::ColumnInfo> columns);

  Link& link_;
  const Layout& layout_;
  const RunRecord& run_;
  std::vector<tds::ColumnInfo> wireColumns_;
};

/// Waits no longer than `lockWait` for one that is locked.
void dropStages(Link& link, const std::string& runKey, std::chrono::milliseconds lockWait);

/// A derived table of `columns`, a quoted list, from all these stages. Needs at least one.
std::string unionOfStages(const std::string& runKey, std::span<const uint32_t> stages,
                          const std::string& columns);

}  // namespace waybill::mssql
