#include "clickhouse/kept_rows.h"

#include <fmt/core.h>

#include <map>

#include "clickhouse/alongside.h"

namespace waybill::clickhouse {
namespace {

struct Overlap {
  uint64_t inside = 0;
  uint64_t rows = 0;
};

/// By the id of each partition that has rows inside. Both counts are of one moment.
std::map<std::string, Overlap> findOverlaps(Link& link, const TableName& target,
                                            const std::string& condition) {
  std::map<std::string, Overlap> overlaps;
  // Without an alias, which a column of the condition could also have as its name.
  for (const TextRow& row :
       link.query({fmt::format("SELECT _partition_id, countIf({1}), count() FROM {0} WHERE _partition_id IN "
                               "(SELECT DISTINCT _partition_id FROM {0} WHERE {1}) GROUP BY _partition_id",
                               quoteTable(target), condition)})) {
    const auto numberAt = [&](size_t cell) {
      return static_cast<uint64_t>(row.number(row.cells().at(cell).first));
    };
    overlaps[row.text("_partition_id")] = {numberAt(1), numberAt(2)};
  }
  return overlaps;
}

std::vector<TextRow> listPartitions(Link& link, const TableName& target) {
  return link.query(
      {"SELECT DISTINCT partition_id FROM system.parts WHERE database = {database:String} AND "
       "table = {table:String} AND active AND rows > 0 AND NOT startsWith(partition_id, 'patch-')",
       {{"database", target.schema}, {"table", target.name}}});
}

}  // namespace

uint64_t keepRowsOutside(Link& link, const TableState& target, const std::string& condition, Shadow& shadow) {
  auto listing = alongside(link, [&](Link& other) { return listPartitions(other, target.name); });
  // A column of that name hides the server's own, and then every partition is mutated.
  const bool showsPartitions = target.definition.find("`_partition_id`") == std::string::npos;
  std::map<std::string, Overlap> overlaps;
  if (showsPartitions) overlaps = findOverlaps(link, target.name, condition);

  uint64_t removed = 0;
  std::vector<std::string> mixed;
  std::vector<std::string> untouched;
  for (const TextRow& row : listing.get()) {
    const std::string id = row.text("partition_id");
    const auto overlap = overlaps.find(id);
    if (overlap == overlaps.end()) {
      (showsPartitions ? untouched : mixed).push_back(id);
    } else if (overlap->second.inside == overlap->second.rows) {
      removed += overlap->second.rows;
    } else {
      mixed.push_back(id);
    }
  }
  // The mutation comes first, so that it never sees the untouched parts.
  shadow.link(target.name, mixed);
  if (!mixed.empty()) removed += shadow.remove(condition);
  if (untouched.empty()) return removed;
  shadow.link(target.name, untouched);
  // There is nothing more to remove, unless another writer has just added it.
  return removed + shadow.remove(condition);
}

}  // namespace waybill::clickhouse
