#include "core/batch.h"

#include <fmt/core.h>

#include "core/number_text.h"
#include "core/text_form.h"
#include "core/unicode.h"

namespace waybill {

std::string describeValue(const ColumnType& type, const Column& column, size_t row) {
  if (column.isNull(row)) return "NULL";
  if (type.kind == Kind::LongDecimal) return std::string(column.at<std::string_view>(row));
  if (type.isString()) return quoteForMessage(column.at<std::string_view>(row));
  if (type.kind == Kind::Float32) return fmt::format("{}", static_cast<float>(column.at<double>(row)));
  if (type.kind == Kind::Float64) return fmt::format("{}", column.at<double>(row));
  if (type.kind == Kind::Uuid) return formatUuid(column.at<UInt128>(row));
  const Int128 value = type.storage() == Storage::Int64 ? column.at<int64_t>(row) : column.at<Int128>(row);
  if (type.isExactNumber()) return formatDecimal(value, type.scale);
  if (type.kind == Kind::TimeOfDay || value < type.min ||
      (column.zoneMinutes != nullptr && column.zoneMinutes[row] != 0)) {
    try {
      std::array<char, kTextFormRoom> text{};
      return {text.data(), writeTextForm(text.data(), type, column, row)};
    } catch (const BadValue&) {
      if (type.kind == Kind::TimeOfDay) return formatDecimal(value, type.scale) + " s";
    }
  }
  std::string time = formatInstant(type.instantOf(value));
  if (!type.zoned) time.erase(time.find(type.kind == Kind::Date ? 'T' : 'Z'));
  return time;
}

}  // namespace waybill
