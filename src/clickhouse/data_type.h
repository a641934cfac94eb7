#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "core/column_type.h"

namespace waybill::clickhouse {

/// The name of a type, taken apart: `name(arguments)`, or a bare name. It points into the text.
struct TypeCall {
  std::string_view name;
  std::vector<std::string_view> arguments;

  explicit TypeCall(std::string_view text);
};

/// How a value lies in a Native block.
enum class NativeLayout { Signed, Unsigned, Float, Uuid, String, FixedString };

/// A ClickHouse type, and how we read it.
struct DataType {
  ColumnType type;
  /// The server function that turns the value into a String. Empty if it is read as it is.
  std::string_view readThrough;
  bool nested = false;
  bool lowCardinality = false;
  NativeLayout layout = NativeLayout::String;
  size_t width = 0;      ///< In bytes, for all but String.
  std::string bareName;  ///< Without Nullable, LowCardinality or SimpleAggregateFunction.
};

/// Nothing for a type that we cannot read.
std::optional<DataType> parseDataType(std::string_view name);

/// The names and numbers of an Enum8 or Enum16.
std::vector<std::pair<std::string, int>> enumValues(const TypeCall& type);

/// The name of a type as the catalog has it, given one that the server has spread over lines.
std::string onOneLine(std::string_view name);

}  // namespace waybill::clickhouse
