#pragma once

#include "mariadb/layout.h"
#include "mariadb/link.h"

namespace waybill::mariadb {

/// One publication's task, and the statements that it takes whatever the engine.
struct PublicationTask {
  Link& link;
  const Layout& layout;
  const RunRecord& run;
  Replacement replacement;

  [[noreturn]] void refuseChange(std::string_view what) const;
  [[noreturn]] void throwTakenOver() const;

  /// That a row is among those to be replaced.
  std::string condition() const;
  /// The target as it is now. Throws unless it is as planned.
  CatalogTable checkTarget() const;

  // These neither check foreign keys nor cascade, and give the number of rows.

  uint64_t deleteRows() const;
  uint64_t copyStages(const StagedRows& staged, const TableName& into) const;
  /// In one statement, for which the server may need a temporary table.
  uint64_t copyAtOnce(std::span<const uint32_t> stages, const TableName& into,
                      std::string_view where = "TRUE") const;
};

}  // namespace waybill::mariadb
