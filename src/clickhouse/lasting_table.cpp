#include "clickhouse/lasting_table.h"

#include "clickhouse/attempts.h"
#include "clickhouse/table_state.h"

namespace waybill::clickhouse {

void checkDefinitionIsStored(Link& link, const TableName& name) {
  const std::optional<TableState> table = readTableState(link, name);
  if (table && table->definition.empty() && (table->engine == "View" || countRows(link, name) == 0))
    dropUndefined(link, name);
}

void dropUndefined(Link& link, const TableName& name) {
  dropTables(link, {name});
  throw Error(
      ErrorKind::Failed,
      "ClickHouse stored no definition for a new table, as when its disk is full; make room, then run "
      "the same command");
}

}  // namespace waybill::clickhouse
