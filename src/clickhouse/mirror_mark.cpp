#include "clickhouse/mirror_mark.h"

#include "clickhouse/sql.h"
#include "core/text_list.h"

namespace waybill::clickhouse {

std::string MirrorMark::toComment() const {
  std::string comment = std::string(kOpening) + quoteName(generation);
  for (const std::string& column : key) appendItem(comment, quoteName(column));
  return comment;
}

std::optional<MirrorMark> MirrorMark::of(std::string_view engine, std::string_view comment) {
  if (engine != "View" || !comment.starts_with(kOpening)) return std::nullopt;
  std::vector<std::string> names;
  for (const std::string_view quoted : splitList(comment.substr(kOpening.size()))) {
    if (quoted.size() < 2) return std::nullopt;
    names.push_back(unescape(quoted.substr(1, quoted.size() - 2)));
  }
  if (names.empty()) return std::nullopt;
  return MirrorMark{names[0], {names.begin() + 1, names.end()}};
}

}  // namespace waybill::clickhouse
