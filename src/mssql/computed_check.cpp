#include "mssql/computed_check.h"

#include <fmt/core.h>

#include "core/digest.h"
#include "mssql/carried_types.h"
#include "mssql/row_decoder.h"
#include "mssql/sql.h"

namespace waybill::mssql {
namespace {

Digest digestOf(Link& link, const Layout& layout, const std::string& sql, const Parameters& parameters) {
  RowDecoder decoder(layout.stagedValues());
  Digester digester(layout.stagedValues());
  Digest digest;
  link.connection().execute(sql, parameters, [&](const tds::RowBlock& block) {
    digest += digester.digest(decoder.decode(block), 0, block.rows);
  });
  return digest;
}

}  // namespace

void checkComputedColumns(Link& link, const Layout& layout, const std::string& runKey,
                          const StagedRows& staged, const std::string& published,
                          const Parameters& parameters) {
  std::string computed;
  std::string columns;
  for (const Layout::Staged& column : layout.staged) {
    if (column.computed) appendItem(computed, column.name);
    const std::string value = toCarrier(column.target, quoteName(column.name));
    // Babelfish's result may have another scale than its catalog tells.
    const bool hasScale = column.target.precision != 0 || column.target.hasTimeScale();
    appendItem(columns, hasScale ? fmt::format("CAST({} AS {})", value, column.target.declaration()) : value);
  }
  if (computed.empty()) return;
  Digest sent;
  for (const uint32_t stage : staged.stages)
    sent += digestOf(link, layout,
                     fmt::format("SELECT {} FROM {}", layout.stagedNames(), stageTable(runKey, stage)), {});
  if (digestOf(link, layout, fmt::format("SELECT {} FROM {}", columns, published), parameters) == sent)
    return;
  throw Error(
      ErrorKind::Value,
      fmt::format("target {} computes other values for {} than the source has; to accept the target's, "
                  "exclude the column",
                  layout.table.describe(), computed));
}

}  // namespace waybill::mssql
