#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "core/instant.h"

namespace waybill {

/// One row of a small result, such as a catalog's, by column name. NULL reads as empty text, 0 or false.
class TextRow {
 public:
  using Cell = std::pair<std::string, std::optional<std::string>>;

  void add(std::string column, std::optional<std::string> value) {
    cells_.emplace_back(std::move(column), std::move(value));
  }

  const std::vector<Cell>& cells() const { return cells_; }
  size_t size() const { return cells_.size(); }
  const std::optional<std::string>& first() const { return cells_.at(0).second; }
  bool isNull(std::string_view column) const { return !cell(column); }
  std::string text(std::string_view column) const { return cell(column).value_or(""); }
  int64_t number(std::string_view column) const;
  bool flag(std::string_view column) const { return number(column) != 0; }
  Instant time(std::string_view column) const;

 private:
  const std::optional<std::string>& cell(std::string_view column) const;

  std::vector<Cell> cells_;
};

}  // namespace waybill
