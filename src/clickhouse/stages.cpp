#include "clickhouse/stages.h"

#include <fmt/core.h>

#include "clickhouse/json_column.h"
#include "clickhouse/native_encoder.h"
#include "clickhouse/native_reader.h"
#include "core/text_list.h"
#include "core/unicode.h"

namespace waybill::clickhouse {
namespace {

/// Address space only. A block is a few granules of 1 MiB, or one large row.
constexpr size_t kMaxBlockBytes = size_t{1} << 30;

}  // namespace

uint64_t readStagedColumns(Link& link, const Layout& layout, const std::string& rows, std::string_view what,
                           const std::function<void(const Batch&)>& onBatch) {
  std::string values;
  for (const auto& [name, declaredType, type] : layout.staged)
    appendItem(values, fmt::format("{}({})", type.nested ? "" : type.readThrough, quoteName(name)));
  NativeReader reader(
      link.stream({.sql = fmt::format("SELECT {} FROM {} FORMAT Native", values, rows),
                   .settings = {{"max_block_size", "8192"}, {"preferred_block_size_bytes", "1000000"}}}),
      kMaxBlockBytes);
  uint64_t count = 0;
  while (const Batch* batch = reader.next()) {
    const auto matches = [](const Layout::Staged& staged, const NativeReader::Field& sent) {
      return staged.type.layout == sent.type.layout && staged.type.width == sent.type.width &&
             (!staged.type.readThrough.empty() || staged.type.type.scale == sent.type.type.scale);
    };
    if (count == 0 && !std::ranges::equal(layout.staged, reader.fields(), matches))
      throw Error(ErrorKind::Failed, fmt::format("verification failed: {} has changed its columns", what));
    onBatch(*batch);
    count += batch->rows;
  }
  return count;
}

void Stages::create(uint32_t stage) {
  link_.execute({layout_.createStageStatement(stageTable(run_.key, stage))});
  knownRows_[stage] = 0;
}

void Stages::drop(uint32_t stage) {
  link_.execute({"DROP TABLE IF EXISTS " + quoteTable(stageTable(run_.key, stage))});
}

uint64_t Stages::append(uint32_t stage, std::string_view chunk) {
  const uint64_t before = knownRows_.contains(stage) ? knownRows_[stage] : countRows(stage);
  const NativeBlock block(layout_.staged, chunk);
  const uint64_t written = link_.execute(
      {.sql = fmt::format("INSERT INTO {} ({}) FORMAT Native", quoteTable(stageTable(run_.key, stage)),
                          layout_.stagedNames()),
       .settings = {{"insert_deduplicate", "1"},
                    {"insert_deduplication_token", fmt::format("row-{}", before)},
                    {"use_strict_insert_block_limits", "0"},
                    // Without these the server would wait for more rows, and copy the block to add them.
                    {"min_insert_block_size_rows", "0"},
                    {"min_insert_block_size_bytes", "0"}}},
      block.pieces());
  knownRows_[stage] = before + block.rows();
  return written;
}

uint64_t Stages::countRows(uint32_t stage) {
  checkJson(stage);
  return knownRows_[stage] =
             link_.queryRow({"SELECT count() AS row_count FROM " + quoteTable(stageTable(run_.key, stage))})
                 .number("row_count");
}

uint64_t Stages::readBack(uint32_t stage, const std::function<void(const Batch&)>& onBatch) {
  checkJson(stage);
  return readStagedColumns(link_, layout_, quoteTable(stageTable(run_.key, stage)),
                           fmt::format("stage {}", stage), onBatch);
}

void Stages::checkJson(uint32_t stage) {
  for (const Layout::Staged& column : layout_.staged) {
    if (!column.type.nested) continue;
    const auto refuse = [&](std::string_view what) {
      throw Error(ErrorKind::Value,
                  fmt::format("column {} of {} ({}): {}; correct it, or load it into a String", column.name,
                              layout_.table.describe(), column.declaredType, what));
    };
    std::vector<TextRow> altered;
    try {
      altered =
          link_.query({.sql = fmt::format("SELECT left({}, 1000) FROM {} WHERE {} LIMIT 1",
                                          quoteName(column.name), quoteTable(stageTable(run_.key, stage)),
                                          JsonColumn(column.name, column.declaredType).isAltered()),
                       .settings = jsonSettings()});
    } catch (const ServerError& error) {
      if (error.kind() != ErrorKind::Failed) throw;
      const std::string_view message = error.what();
      refuse(fmt::format("some JSON text cannot be read as that type: {}",
                         message.substr(0, message.find(": while executing"))));
    }
    if (!altered.empty())
      refuse(fmt::format("the value {} is not JSON text that this type holds exactly",
                         quoteForMessage(altered[0].first().value_or(""))));
  }
}

}  // namespace waybill::clickhouse
