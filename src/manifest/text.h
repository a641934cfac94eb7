#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace waybill::manifest {

using Words = std::vector<std::string_view>;

inline constexpr std::string_view kDigits = "0123456789";

std::string_view trim(std::string_view text);
/// Changes ASCII letters only.
std::string toLower(std::string_view text);
bool contains(const Words& words, std::string_view word);
/// The pieces between separators, without the empty ones. They point into `text`.
Words split(std::string_view text, char separator);
/// The trimmed pieces between the commas that stand outside brackets and quotes.
Words splitExpressions(std::string_view text);

/// Whether `text` is not empty and holds only ASCII letters, digits and the characters of `others`.
bool isWord(std::string_view text, std::string_view others);
/// Whether `text` is UTF-8 without a NUL.
bool isText(std::string_view text);

/// A form in which `TrustServerCertificate` and `trust_server_certificate` are equal.
std::string squash(std::string_view name);
/// The candidate that `typed` is most likely a misspelling of. Empty if none is close.
std::string_view closest(std::string_view typed, const Words& candidates);

/// `a, b or c`.
std::string listAlternatives(const Words& words);
/// Quotes a value for a message, unless it could be a misplaced URL or connection string.
std::string show(std::string_view value);

}  // namespace waybill::manifest
