#include "core/text_row.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>

#include "core/error.h"

namespace waybill {

const std::optional<std::string>& TextRow::cell(std::string_view column) const {
  const auto found = std::ranges::find(cells_, column, &Cell::first);
  if (found == cells_.end())
    throw Error(ErrorKind::Failed, fmt::format("the server's answer has no column {}", column));
  return found->second;
}

int64_t TextRow::number(std::string_view column) const {
  return std::strtoll(text(column).c_str(), nullptr, 10);
}

Instant TextRow::time(std::string_view column) const {
  const std::optional<Instant> time = parseInstant(text(column));
  if (!time) throw Error(ErrorKind::Failed, fmt::format("{} in the server's answer is not a time", column));
  return *time;
}

}  // namespace waybill
