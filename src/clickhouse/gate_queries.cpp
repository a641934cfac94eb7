#include "clickhouse/gate_queries.h"

#include <fmt/core.h>

#include "core/number_text.h"
#include "core/text_list.h"
#include "core/unicode.h"

namespace waybill::clickhouse {
namespace {

/// The gate's values as the literal of an Array(String), in the forms that a cast to `type` reads.
std::string acceptedValues(const Gate& gate, const ColumnType& type) {
  std::string values;
  for (const std::string& value : gate.values) {
    const auto number =
        type.isExactNumber() ? parseDecimal(value, type.scale, Rounding::Refuse) : std::nullopt;
    appendItem(values, quoteText(number ? formatDecimal(number->unscaled, type.scale) : value));
  }
  return fmt::format("[{}]", values);
}

std::string isUnaccepted(const Layout::Staged& column) {
  const std::string name = quoteName(column.name);
  const std::string values = "CAST({values:String}, 'Array(String)')";
  // A cast fails for a name that an Enum lacks, and moves a date that it cannot read to the nearest that it
  // can.
  if (column.type.type.isString() || column.type.type.kind == Kind::Date)
    return fmt::format("isNotNull({0}) AND toString({0}) NOT IN (SELECT arrayJoin({1}))", name, values);
  return fmt::format("isNotNull({0}) AND {0} NOT IN (SELECT CAST(arrayJoin({1}), {2}))", name, values,
                     quoteText(column.type.bareName));
}

}  // namespace

uint64_t countStagedFaults(Link& link, const Layout& layout, const std::string& runKey, const Gate& gate,
                           const StagedRows& staged) {
  if (staged.stages.empty()) return 0;
  std::vector<TableName> stages;
  stages.reserve(staged.stages.size());
  for (const uint32_t stage : staged.stages) stages.push_back(stageTable(runKey, stage));
  std::string columns;
  std::string anyNull;
  for (const std::string& column : gate.columns) {
    appendItem(columns, quoteName(column));
    appendItem(anyNull, fmt::format("isNull({})", quoteName(column)), " OR ");
  }

  Query query;
  std::string faults = fmt::format("SELECT 1 FROM {} WHERE ", unionOf(stages));
  if (gate.type == GateType::AcceptedValues) {
    const Layout::Staged& column = *findNamed(layout.staged, gate.columns.at(0), &Layout::Staged::name);
    query.parameters["values"] = acceptedValues(gate, column.type.type);
    faults += isUnaccepted(column);
  } else {
    faults += gate.type == GateType::NotNull
                  ? anyNull
                  : fmt::format("NOT ({}) GROUP BY {} HAVING count() > 1", anyNull, columns);
  }
  query.sql = fmt::format("SELECT count() AS faults FROM ({})", faults);
  return link.queryRow(query).number("faults");
}

}  // namespace waybill::clickhouse
