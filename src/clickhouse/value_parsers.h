#pragma once

#include <functional>
#include <string_view>

#include "clickhouse/data_type.h"

namespace waybill::clickhouse {

/// Turns the text of an Enum, an IP address or a number beyond 128 bits into its Native bytes.
struct ValueParser {
  size_t width = 0;
  /// Throws BadValue, without its place, for text that the server would not give back as it is.
  std::function<void(std::string_view text, char* out)> parse;
};

/// For a type that is read through `toString`.
ValueParser makeValueParser(const DataType& type);

}  // namespace waybill::clickhouse
