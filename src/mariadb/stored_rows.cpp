#include "mariadb/stored_rows.h"

#include <fmt/core.h>

#include "core/digest.h"
#include "core/text_list.h"
#include "mariadb/own_names.h"
#include "mariadb/stages.h"

namespace waybill::mariadb {
namespace {

Digest digestOf(Link& link, std::span<const LoadedColumn> columns, const std::string& from) {
  std::vector<ColumnType> types;
  for (const LoadedColumn& column : columns) types.push_back(column.values);
  Digester digester(std::move(types));
  Digest digest;
  readLoadedColumns(link, columns, from,
                    [&](const Batch& batch) { digest += digester.digest(batch, 0, batch.rows); });
  return digest;
}

}  // namespace

std::optional<StoredDifference> compareWithStages(const PublicationTask& task, const StagedRows& staged,
                                                  const TableName& table) {
  const std::string from = fmt::format("{} WHERE {}", quoteTable(table), task.condition());
  const auto stagedDigest = [&](std::span<const LoadedColumn> columns) {
    Digest digest;
    for (const uint32_t stage : staged.stages)
      digest += digestOf(task.link, columns, stageTable(task.run.key, stage));
    return digest;
  };
  const Digest stored = digestOf(task.link, task.layout.columns, from);
  if (stored == stagedDigest(task.layout.columns)) return std::nullopt;
  StoredDifference difference{stored.rows};
  for (const LoadedColumn& column : task.layout.columns) {
    if (digestOf(task.link, {&column, 1}, from) != stagedDigest({&column, 1}))
      appendItem(difference.columns, fmt::format("{} ({})", column.name, column.declaration));
  }
  return difference;
}

}  // namespace waybill::mariadb
