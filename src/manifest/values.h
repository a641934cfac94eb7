#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string_view>

#include "core/instant.h"
#include "manifest/text.h"

namespace waybill::manifest {

/// What each kind of value looks like, to follow "must be" in a message.
inline constexpr std::string_view kSizeForm = "a size such as 1048576, 512MiB or 1GB";
inline constexpr std::string_view kDurationForm =
    "a duration such as 90s, 5m, 1h, 7d or P7D (months and years have no fixed length)";
inline constexpr std::string_view kTimeForm =
    "an ISO 8601 time, year first, such as 2026-09-10 or 2026-09-10T12:00:00Z";

/// The spellings that the parsers below know, in lower case.
Words flagWords(bool value);
Words sizeUnits();
Words timeUnits();

/// `true`, `yes`, `on`, `1` and their opposites, in any letter case.
std::optional<bool> parseFlag(std::string_view text);
/// Decimal digits, which `_` may group.
std::optional<uint64_t> parseCount(std::string_view text);
/// A finite number that is not negative.
std::optional<double> parseNumber(std::string_view text);
/// Bytes, or a number with a decimal (`GB`) or binary (`GiB`, `Gi`) unit.
std::optional<uint64_t> parseSize(std::string_view text);
/// ISO 8601, a number with a unit from `ms` to `w`, or a number of seconds.
std::optional<std::chrono::milliseconds> parseTimeSpan(std::string_view text);

/// These throw ErrorKind::Usage, naming `what`.
Instant parseTimeArgument(std::string_view what, std::string_view text);
uint64_t parseSizeArgument(std::string_view what, std::string_view text);
std::chrono::milliseconds parseDurationArgument(std::string_view what, std::string_view text);

}  // namespace waybill::manifest
