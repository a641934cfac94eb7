#pragma once

#include <vector>

#include "mariadb/statements/table_syntax.h"
#include "ports/change_source.h"

namespace waybill::mariadb {

struct Alteration {
  binlog::Definition definition;
  std::vector<TableEvent::Origin> origins;
};

/// What the server made of a table and its values, given that it accepted the statement. Throws Unproven.
Alteration alterTable(const binlog::Definition& before, const TableSyntax& syntax, const Reading& reading);

/// The same for a new table. `databaseCollation` is empty if it is not known.
binlog::Definition createTable(const TableSyntax& syntax, const std::string& databaseCollation,
                               const Reading& reading);

}  // namespace waybill::mariadb
