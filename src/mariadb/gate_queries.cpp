#include "mariadb/gate_queries.h"

#include <fmt/core.h>

#include "core/number_text.h"
#include "core/text_list.h"
#include "core/unicode.h"
#include "mariadb/own_names.h"

namespace waybill::mariadb {
namespace {

/// The condition that `column` is among `values`.
std::string acceptance(const LoadedColumn& column, const std::vector<std::string>& values,
                       Parameters& parameters) {
  const ColumnType& type = column.values;
  const std::string name = quoteName(column.name);
  // A collation would let `PAID` and `paid ` pass for `paid`, and a YEAR would take 26 for 2026.
  std::string operand = fmt::format("CONVERT({} USING utf8mb4) COLLATE utf8mb4_nopad_bin", name);
  std::string castTo;
  if (type.isExactNumber() || type.kind == Kind::LongDecimal) {
    operand = name + " + 0";
    castTo = fmt::format("DECIMAL(65,{})", type.scale);
  } else if (type.kind != Kind::Text) {
    operand = name;
    castTo = type.isTime()                  ? "DATETIME(6)"
             : type.kind == Kind::TimeOfDay ? "TIME(6)"
             : type.kind == Kind::Float32   ? "FLOAT"
             : type.kind == Kind::Float64   ? "DOUBLE"
                                            : "UUID";
  }
  std::string list;
  for (const std::string& value : values) {
    const std::string word = type.kind == Kind::Bool ? foldCase(value) : "";
    parameters.emplace_back(word == "true" ? "1" : word == "false" ? "0" : value);
    appendItem(list, castTo.empty() ? "?" : fmt::format("CAST(? AS {})", castTo));
  }
  return list.empty() ? "FALSE" : fmt::format("{} IN ({})", operand, list);
}

}  // namespace

uint64_t countStagedFaults(Link& link, const Layout& layout, const std::string& runKey, const Gate& gate,
                           const StagedRows& staged) {
  std::string columns;
  std::string anyNull;
  for (const std::string& column : gate.columns) {
    appendItem(columns, quoteName(column));
    appendItem(anyNull, quoteName(column) + " IS NULL", " OR ");
  }
  link.allow(link.lockTimeout(), staged.rows);
  const auto count = [&](const std::string& from, const Parameters& parameters) -> uint64_t {
    return link->queryRow("SELECT COUNT(*) AS faults FROM " + from, parameters).number("faults");
  };
  if (gate.type == GateType::Unique) {
    std::string selects;
    for (const uint32_t stage : staged.stages) {
      appendItem(selects,
                 fmt::format("SELECT {} FROM {} WHERE NOT ({})", columns, stageTable(runKey, stage), anyNull),
                 " UNION ALL ");
    }
    if (selects.empty()) return 0;
    return count(
        fmt::format(
            "(SELECT 1 FROM ({}) AS staged GROUP BY {} HAVING COUNT(*) > 1 ORDER BY NULL) AS repeated",
            selects, columns),
        {});
  }

  Parameters parameters;
  std::string isFault = anyNull;
  if (gate.type == GateType::AcceptedValues) {
    const LoadedColumn& column = *findNamed(layout.columns, gate.columns.at(0), &LoadedColumn::name);
    isFault = fmt::format("{} IS NOT NULL AND ({}) IS NOT TRUE", columns,
                          acceptance(column, gate.values, parameters));
  }
  uint64_t faults = 0;
  for (const uint32_t stage : staged.stages)
    faults += count(fmt::format("{} WHERE {}", stageTable(runKey, stage), isFault), parameters);
  return faults;
}

uint64_t countCustomFaults(Link& link, const Gate& gate) {
  // As a derived table it can be nothing but a query. Most other statements would commit.
  const std::string sql = gate.sql.substr(0, gate.sql.find_last_not_of("; \t\r\n") + 1);
  return faultsIn(link->query(fmt::format("SELECT * FROM (\n{}\n) AS gate LIMIT 2", sql)));
}

}  // namespace waybill::mariadb
