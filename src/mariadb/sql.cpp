#include "mariadb/sql.h"

#include <fmt/core.h>

#include "core/calendar.h"

namespace waybill::mariadb {
namespace {

std::string timeLiteral(int64_t ticks, const ColumnType& type) {
  const Instant time = type.instantOf(ticks);
  const int64_t days = floorDivide(time.seconds(), kSecondsPerDay);
  const int64_t second = time.seconds() - days * kSecondsPerDay;
  const CivilDate civil = civilOf(days);
  const std::string date = fmt::format("{:04}-{:02}-{:02}", civil.year, civil.month, civil.day);
  if (type.kind == Kind::Date) return fmt::format("DATE'{}'", date);
  return fmt::format("TIMESTAMP'{} {:02}:{:02}:{:02}.{:06}'", date, second / 3600, second / 60 % 60,
                     second % 60, time.nanosOfSecond() / 1000);
}

}  // namespace

std::string quoteName(std::string_view name) {
  std::string quoted = "`";
  for (const char letter : name) quoted.append(letter == '`' ? 2 : 1, letter);
  return quoted + "`";
}

std::string quoteTable(const TableName& table) {
  return table.schema.empty() ? quoteName(table.name) : quoteName(table.schema) + "." + quoteName(table.name);
}

std::string quoteText(std::string_view text) {
  std::string quoted = "'";
  for (const char letter : text) quoted.append(letter == '\'' || letter == '\\' ? 2 : 1, letter);
  return quoted + "'";
}

std::string windowCondition(std::string_view column, const ColumnType& type, const TickRange& window) {
  const std::string name = quoteName(column);
  std::string condition = fmt::format("{} >= {}", name, timeLiteral(window.start, type));
  if (window.end) condition += fmt::format(" AND {} < {}", name, timeLiteral(*window.end, type));
  return condition;
}

}  // namespace waybill::mariadb
