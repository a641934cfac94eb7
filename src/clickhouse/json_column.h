#pragma once

#include <string>
#include <string_view>

#include "clickhouse/sql.h"

namespace waybill::clickhouse {

/// The SQL that turns a column of JSON text into one of a nested type.
class JsonColumn {
 public:
  /// False for types whose values JSON text does not determine, such as Variant.
  static bool canFill(std::string_view type);

  JsonColumn(std::string_view name, std::string_view type);

  const std::string& value() const { return value_; }
  /// True where `value` is not what the text says. It needs the settings of `jsonSettings`.
  std::string isAltered() const;

 private:
  std::string text_;
  std::string value_;
};

}  // namespace waybill::clickhouse
