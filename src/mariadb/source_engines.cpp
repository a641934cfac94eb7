#include "mariadb/source_engines.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/unicode.h"
#include "mariadb/columnstore_types.h"
#include "mariadb/sql.h"

namespace waybill::mariadb {
namespace {

/// ColumnStore 6 drops the leading zeros of such a fraction, so that .050 comes as .500.
bool hasShortFraction(const CatalogColumn& column) {
  if (!column.values) return false;
  const ColumnType& type = *column.values;
  return (type.kind == Kind::Timestamp || type.kind == Kind::TimeOfDay) && type.scale > 0 && type.scale < 6;
}

bool mayRunInColumnStore(Connection& connection, const CatalogTable& table, const std::string& relation) {
  if (!table.engine.empty()) return isColumnStore(table.engine);
  if (connection.query("SELECT 1 FROM information_schema.engines WHERE engine = 'Columnstore'").empty())
    return false;
  try {
    return std::ranges::any_of(
        connection.query("EXPLAIN SELECT * FROM " + relation),
        [](const TextRow& step) { return step.text("select_type").starts_with("PUSHED"); });
  } catch (const ServerError& error) {
    // Explaining a view takes more privileges than reading it.
    if (error.kind() != ErrorKind::Failed) throw;
    return true;
  }
}

}  // namespace

Consistency consistencyOf(std::string_view engine) {
  const std::string name = foldCase(engine);
  for (const std::string_view known : {"innodb", "rocksdb", "columnstore", "s3", "sequence"}) {
    if (name == known) return Consistency::Snapshot;
  }
  for (const std::string_view known : {"myisam", "mrg_myisam", "aria", "memory", "csv", "archive"}) {
    if (name == known) return Consistency::TableLock;
  }
  return Consistency::Unknown;
}

void refuseMisreadFractions(Connection& connection, const CatalogTable& table, const std::string& relation,
                            Problems& problems) {
  if (std::ranges::none_of(table.columns, hasShortFraction) ||
      !mayRunInColumnStore(connection, table, relation))
    return;
  for (const CatalogColumn& column : table.columns) {
    if (!hasShortFraction(column)) continue;
    const std::string_view exact = column.values->kind == Kind::TimeOfDay
                                       ? "MICROSECOND({})"
                                       : "DATE_FORMAT({}, '%Y-%m-%d %H:%i:%s.%f')";
    problems.add(fmt::format(
        "column {} is {}, whose fractions ColumnStore sends wrongly, even through CAST; select {} in "
        "`source.query`",
        column.name, column.declaredType, fmt::format(fmt::runtime(exact), quoteName(column.name))));
  }
}

}  // namespace waybill::mariadb
