#include "mssql/gate_queries.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/number_text.h"
#include "core/unicode.h"
#include "mssql/sql.h"
#include "mssql/stages.h"

namespace waybill::mssql {
namespace {

uint64_t runCustomSql(Link& link, const Gate& gate) {
  // The unused parameter sends it through sp_executesql, so that any SET in the text ends with it.
  const std::vector<TextRow> rows = link.query(gate.sql, {number(0)});
  if (link.queryRow("SELECT @@TRANCOUNT AS depth").number("depth") != 1) {
    throw Error(ErrorKind::Failed, "its SQL ended the publishing transaction");
  }
  return faultsIn(rows);
}

/// The two old types read `2026-09-03` as the 9th of March under some login languages.
std::string readInAnyLanguage(const SqlType& type, size_t parameter) {
  const bool followsLanguage = type.base == Base::DateTime || type.base == Base::SmallDateTime;
  return followsLanguage ? fmt::format("CAST(@p{} AS datetime2(3))", parameter)
                         : fmt::format("@p{}", parameter);
}

uint64_t countUnaccepted(Link& link, const SqlType& type, const std::string& column, const std::string& from,
                         const Gate& gate) {
  Parameters values;
  std::string accepted = "1 = 0";
  for (const std::string& value : gate.values) {
    // SQL Server does not cast `1.0` to an integer.
    const auto whole = parseDecimal(value, 0, Rounding::Refuse);
    const bool isInteger = type.values(Dialect::SqlServer).kind == Kind::Integer;
    values.push_back(text(isInteger && whole ? formatDecimal(whole->unscaled, 0) : value));
    // A collation would let `PAID` and `paid ` pass for `paid`.
    const std::string match =
        type.isUnicode() || type.usesCodePage()
            ? fmt::format(
                  "(CAST({0} AS nvarchar(max)) COLLATE Latin1_General_BIN2 = @p{1} COLLATE "
                  "Latin1_General_BIN2{2})",
                  column, values.size(),
                  type.base == Base::Char || type.base == Base::NChar
                      ? ""
                      : fmt::format(" AND LEN(CONCAT({}, N'.')) = LEN(CONCAT(@p{}, N'.'))", column,
                                    values.size()))
            : fmt::format("{} = CAST({} AS {})", column, readInAnyLanguage(type, values.size()),
                          type.declaration());
    appendItem(accepted, match, " OR ");
  }
  const std::string sql = fmt::format(
      "SELECT COUNT_BIG(*) AS faults FROM {} WHERE {} IS NOT NULL AND NOT ({})", from, column, accepted);
  return link.queryRow(sql, values).number("faults");
}

}  // namespace

uint64_t countGateFaults(Link& link, const Layout& layout, const std::string& runKey, const Gate& gate,
                         const StagedRows& staged) {
  if (gate.type == GateType::CustomSql) return runCustomSql(link, gate);
  if (staged.stages.empty()) return 0;
  std::string columns;
  std::string anyNull;
  for (const std::string& column : gate.columns) {
    appendItem(columns, quoteName(column));
    appendItem(anyNull, quoteName(column) + " IS NULL", " OR ");
  }
  const std::string from = unionOfStages(runKey, staged.stages, columns);
  link.allow(link.lockTimeout(), staged.rows);
  if (gate.type == GateType::AcceptedValues) {
    return countUnaccepted(link, findNamed(layout.staged, gate.columns.at(0), &Layout::Staged::name)->type(),
                           columns, from, gate);
  }
  const std::string faults =
      gate.type == GateType::NotNull
          ? fmt::format("{} WHERE {}", from, anyNull)
          : fmt::format(
                "(SELECT {0} FROM {1} WHERE NOT ({2}) GROUP BY {0} HAVING COUNT_BIG(*) > 1) AS repeated",
                columns, from, anyNull);
  return link.queryRow("SELECT COUNT_BIG(*) AS faults FROM " + faults).number("faults");
}

}  // namespace waybill::mssql
