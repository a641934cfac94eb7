#include "mssql/lineage.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "core/unicode.h"
#include "mssql/row_encoder.h"

namespace waybill::mssql {
namespace {

constexpr std::string_view kPrefix = "__dpone__";
/// dpone fills these only for nested documents and change streams.
constexpr std::array<std::string_view, 5> kLineageLeftNull = {"parent_row_id", "list_index", "op", "meta",
                                                              "deleted_at"};
constexpr int kUlidLength = 26;

/// 48 bits of the start's milliseconds and the first 80 of the key, in Crockford's base 32.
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

}  // namespace

bool isLineage(const CatalogColumn& column) {
  return foldCase(column.name).starts_with(kPrefix) && !column.generated;
}

void planLineage(Layout& layout, const CatalogColumn& column, Problems& problems) {
  const std::string meaning = foldCase(column.name).substr(kPrefix.size());
  const auto refuse = [&](std::string_view what) {
    problems.add(fmt::format("target {} {}", layout.table.describe(), what));
  };
  using Value = Layout::Lineage::Value;
  const bool holdsTime = column.type && column.type->values(layout.database.dialect).kind == Kind::Timestamp;
  const bool holdsUlid = column.type && (column.type->usesCodePage() || column.type->isUnicode()) &&
                         (column.type->length == SqlType::kMax || column.type->length >= kUlidLength);
  const auto fill = [&](bool fits, std::string_view needed, Value value, std::string_view described) {
    if (!fits) {
      refuse(fmt::format("has dpone's lineage column {}, which must be {} to get {}", column.name, needed,
                         described));
      return;
    }
    layout.lineage.push_back({column.name, *column.type, value});
    layout.plan.notes.push_back(fmt::format("Column {} gets {}.", column.name, described));
  };
  if (meaning == "loaded_at" || meaning == "updated_at") {
    fill(holdsTime, "datetime2", Value::PublicationTime, "the time of publication, in UTC");
  } else if (meaning == "extracted_at") {
    fill(holdsTime, "datetime2", Value::RunStart, "the time of the run's start, in UTC");
  } else if (meaning == "load_id" || meaning == "run_id") {
    fill(holdsUlid, "varchar(26)", Value::RunUlid, "the run's ULID");
  } else if (column.nullable && std::ranges::count(kLineageLeftNull, meaning) != 0) {
    layout.plan.notes.push_back(
        fmt::format("Column {} {}.", column.name, column.hasDefault ? "takes its default" : "stays NULL"));
  } else {
    refuse(
        fmt::format("has dpone's lineage column {}, which waybill does not fill; drop it, or supply it "
                    "from `source.query`",
                    column.name));
  }
}

std::string lineageValue(const Layout::Lineage& column, const RunRecord& run, Parameters& parameters) {
  if (column.value == Layout::Lineage::Value::PublicationTime) return "SYSUTCDATETIME()";
  if (column.value == Layout::Lineage::Value::RunUlid) {
    parameters.push_back(text(ulidOf(run)));
  } else {
    const Int128 ticks = ticksAtOrBefore(run.startedAt, column.type.values(Dialect::SqlServer));
    parameters.push_back(timeParameter(column.type, static_cast<int64_t>(ticks)));
  }
  return fmt::format("@p{}", parameters.size());
}

}  // namespace waybill::mssql
