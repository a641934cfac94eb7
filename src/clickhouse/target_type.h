#pragma once

#include <optional>
#include <string>

#include "clickhouse/data_type.h"
#include "clickhouse/profile.h"

namespace waybill::clickhouse {

/// The type for a new column, as the catalog spells it. It loses nothing, where the server has one that does.
std::string defaultTypeName(const ColumnType& values, const Profile& profile);

/// As `parseDataType`, for a column to be written: its values are those that this server keeps and shows.
/// Nothing for a type that we cannot write.
std::optional<DataType> parseTargetType(std::string_view name, const Profile& profile);

}  // namespace waybill::clickhouse
