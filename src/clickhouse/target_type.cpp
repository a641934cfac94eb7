#include "clickhouse/target_type.h"

#include <fmt/core.h>

#include <algorithm>

#include "clickhouse/json_column.h"
#include "core/calendar.h"

namespace waybill::clickhouse {
namespace {

constexpr int kMaxDecimalDigits = 76;

std::string smallestInteger(const ColumnType& values) {
  const bool isSigned = values.min < 0;
  for (const int bits : {8, 16, 32, 64}) {
    const Int128 limit = Int128{1} << (isSigned ? bits - 1 : bits);
    if (values.min >= -limit && values.max < limit) return fmt::format("{}Int{}", isSigned ? "" : "U", bits);
  }
  return "Int128";
}

bool hasTime64(const Profile& profile) {
  const auto found = profile.settings.find("enable_time_time64_type");
  return found != profile.settings.end() && found->second.value == "1";
}

std::string bareTypeName(const ColumnType& values, const Profile& profile) {
  switch (values.kind) {
    case Kind::Bool: return "Bool";
    case Kind::Integer: return smallestInteger(values);
    case Kind::Decimal:
    case Kind::LongDecimal:
      return fmt::format("Decimal({}, {})", std::min(values.precision, kMaxDecimalDigits), values.scale);
    case Kind::Float32: return "Float32";
    case Kind::Float64: return "Float64";
    case Kind::Date: return "Date32";
    case Kind::Timestamp: return fmt::format("DateTime64({}, 'UTC')", values.scale);
    case Kind::TimeOfDay: return hasTime64(profile) ? fmt::format("Time64({})", values.scale) : "String";
    case Kind::Uuid: return "UUID";
    case Kind::Text:
    case Kind::Binary: break;
  }
  return "String";
}

void keepToYears1900To2299(ColumnType& type) {
  const Int128 perDay = kSecondsPerDay * kNanosPerSecond / type.nanosPerTick();
  type.min = std::max(type.min, daysOf({1900, 1, 1}) * perDay);
  type.max = std::min(type.max, daysOf({2300, 1, 1}) * perDay - 1);
}

}  // namespace

std::string defaultTypeName(const ColumnType& values, const Profile& profile) {
  const std::string bare = bareTypeName(values, profile);
  return values.nullable ? fmt::format("Nullable({})", bare) : bare;
}

std::optional<DataType> parseTargetType(std::string_view name, const Profile& profile) {
  std::optional<DataType> parsed = parseDataType(name);
  if (!parsed || (parsed->nested && !JsonColumn::canFill(name))) return std::nullopt;
  parsed->type.fixedLength = parsed->layout == NativeLayout::FixedString;
  if (parsed->type.isTime() && !profile.hasAllYears) keepToYears1900To2299(parsed->type);
  return parsed;
}

}  // namespace waybill::clickhouse
