#include "clickhouse/generation_guard.h"

#include <fmt/core.h>

#include "clickhouse/alongside.h"
#include "core/number_text.h"
#include "ports/broken_rule.h"

namespace waybill::clickhouse {

void GenerationGuard::requireGeneration(const Generation& expected,
                                        const std::optional<TableContents>& found) const {
  const std::optional<std::string> change = divergenceOf(expected, found);
  if (!change) return;
  throw BrokenRuleError(BrokenRule::Diverged,
                        fmt::format("target {} has diverged from generation {}: someone {}",
                                    target_.describe(), expected.uuid, *change));
}

void GenerationGuard::checkTarget(const std::optional<TableContents>& found) {
  if (rules_.expected) requireGeneration(*rules_.expected, found);
  old_ = found ? std::optional(generationOf(found->lastingMark())) : std::nullopt;
}

void GenerationGuard::weighKeptRows(const TableName& shadow) {
  // A mutation also renames the parts that it only links.
  weigh(shadow,
        "active AND toInt64(data_version) > max_block_number AND hash_of_all_files NOT IN (SELECT "
        "hash_of_all_files "
        "FROM system.parts WHERE database = {database:String} AND table = {table:String})");
}

void GenerationGuard::weighNewRows(const TableName& shadow) {
  // As they were added, whether or not they have been merged since.
  weigh(shadow, "min_block_number = max_block_number AND min_block_number > {weighed:Int64}");
}

void GenerationGuard::weigh(const TableName& shadow, std::string_view condition) {
  if (!rules_.shadowBytes) return;
  const TextRow row = link_.queryRow({fmt::format("SELECT sumIf(bytes_on_disk, {}) AS written, "
                                                  "max(max_block_number) AS last_block FROM system.parts "
                                                  "WHERE database = 'waybill' AND table = {{shadow:String}}",
                                                  condition),
                                      {{"shadow", shadow.name},
                                       {"database", target_.schema},
                                       {"table", target_.name},
                                       {"weighed", std::to_string(lastWeighedBlock_)}}});
  writtenBytes_ += row.number("written");
  lastWeighedBlock_ = row.number("last_block");
  if (writtenBytes_ <= *rules_.shadowBytes) return;
  throw BrokenRuleError(
      BrokenRule::ShadowBudget,
      fmt::format("the new table of {} needs at least {} of newly written parts, above the shadow budget of "
                  "{}; raise "
                  "the budget, or partition the table more finely",
                  target_.describe(), formatBytes(writtenBytes_), formatBytes(*rules_.shadowBytes)));
}

void GenerationGuard::record(const Attempt& attempt, const std::string& runId) {
  auto shadow =
      alongside(link_, [&](Link& other) { return readTableContents(other, attempt.shadow(target_)); });
  if (rules_.expected) requireGeneration(*rules_.expected, readTableContents(link_, target_));
  const std::optional<TableContents> next = shadow.get();
  if (!next) throw Error(ErrorKind::Failed, "the new table is gone");
  GenerationLog(link_, target_).add({attempt, runId, generationOf(next->lastingMark()), old_});
}

}  // namespace waybill::clickhouse
