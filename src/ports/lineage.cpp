#include "ports/lineage.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "core/unicode.h"

namespace waybill {
namespace {

constexpr std::string_view kPrefix = "__dpone__";
/// dpone fills these only for nested documents and change streams.
constexpr std::array<std::string_view, 5> kLeftNull = {"parent_row_id", "list_index", "op", "meta",
                                                       "deleted_at"};
constexpr uint32_t kUlidLength = 26;

}  // namespace

bool isLineageName(std::string_view name) {
  return foldCase(name).starts_with(kPrefix);
}

std::optional<LineageValue> planLineage(const TableName& table, const LineageColumn& column, TargetPlan& plan,
                                        Problems& problems) {
  const std::string meaning = foldCase(column.name).substr(kPrefix.size());
  const ColumnType type = column.type.value_or(ColumnType{});
  const auto refuse = [&](std::string_view why) {
    problems.add(
        fmt::format("target {} has dpone's lineage column {}, which {}", table.describe(), column.name, why));
    return std::nullopt;
  };
  const auto fill = [&](LineageValue value, std::string_view described) -> std::optional<LineageValue> {
    const bool isText = value == LineageValue::RunUlid;
    if (isText
            ? type.kind != Kind::Text || (type.mostCharacters() != 0 && type.mostCharacters() < kUlidLength)
            : type.kind != Kind::Timestamp) {
      return refuse(
          fmt::format("must be {} to get {}", isText ? "text of 26 characters" : "a timestamp", described));
    }
    plan.notes.push_back(fmt::format("Column {} gets {}.", column.name, described));
    return value;
  };
  if (meaning == "loaded_at" || meaning == "updated_at")
    return fill(LineageValue::PublicationTime, "the time of publication, in UTC");
  if (meaning == "extracted_at") return fill(LineageValue::RunStart, "the time of the run's start, in UTC");
  if (meaning == "load_id" || meaning == "run_id") return fill(LineageValue::RunUlid, "the run's ULID");
  if (!type.nullable || std::ranges::count(kLeftNull, meaning) == 0)
    return refuse("waybill does not fill; drop it, or supply it from `source.query`");
  plan.notes.push_back(
      fmt::format("Column {} {}.", column.name, column.hasDefault ? "takes its default" : "stays NULL"));
  return std::nullopt;
}

std::string ulidOf(const RunRecord& run) {
  constexpr std::string_view kDigits = "0123456789ABCDEFGHJKMNPQRSTVWXYZ";
  auto bits = static_cast<UInt128>(run.startedAt.nanos / 1'000'000);
  for (const size_t half : {size_t{0}, size_t{10}}) {
    bits = bits << 40 | std::stoull(run.key.substr(half, 10), nullptr, 16);
  }
  std::string ulid(kUlidLength, '0');
  for (auto digit = ulid.rbegin(); digit != ulid.rend(); ++digit, bits >>= 5) {
    *digit = kDigits[static_cast<size_t>(bits & 31)];
  }
  return ulid;
}

}  // namespace waybill
