#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "core/endpoint.h"
#include "core/value_rules.h"
#include "ports/change_source.h"

/// The words that manifests, URLs and flags share.
namespace waybill::manifest {

inline constexpr std::string_view kSchemes = "clickhouse://, mssql:// or mariadb://";

/// Reads a URL's scheme or an endpoint's `type`.
std::optional<Database> databaseNamed(std::string_view name);
/// For messages.
std::string_view productName(Database kind);

/// Reads the word of a flag or of a manifest, or dpone's.
std::optional<Backend> backendNamed(std::string_view name);

// The words of each rule, separated by spaces.
inline constexpr std::string_view kRoundingWords = "nearest truncate";
inline constexpr std::string_view kOffsetsWords = "drop text";
inline constexpr std::string_view kZeroDatesWords = "null text";
inline constexpr std::string_view kEmptyStringsWords = "null";

/// `rules` with each rule changed whose word is not empty.
ValueRules withRules(ValueRules rules, std::string_view rounding, std::string_view offsets,
                     std::string_view zeroDates, std::string_view emptyStrings);

// Each gives what follows an option's name in its refusal, or nothing if the option suits the database.
std::optional<std::string> objectToFinal(Database source);
std::optional<std::string> objectToReadMode(Database source);  ///< `lock` and `quiet`.
std::optional<std::string> objectToExclusiveWriter(Database target);

}  // namespace waybill::manifest
