#include "manifest/text.h"

#include <algorithm>
#include <cctype>

#include "core/unicode.h"

namespace waybill::manifest {
namespace {

/// Insertions, deletions, replacements and swaps of neighbours.
size_t editDistance(std::string_view a, std::string_view b) {
  std::vector<std::vector<size_t>> cost(a.size() + 1, std::vector<size_t>(b.size() + 1));
  for (size_t i = 0; i <= a.size(); ++i) cost[i][0] = i;
  for (size_t j = 0; j <= b.size(); ++j) cost[0][j] = j;
  for (size_t i = 1; i <= a.size(); ++i) {
    for (size_t j = 1; j <= b.size(); ++j) {
      const size_t replace = cost[i - 1][j - 1] + (a[i - 1] == b[j - 1] ? 0 : 1);
      cost[i][j] = std::min({cost[i - 1][j] + 1, cost[i][j - 1] + 1, replace});
      const bool swapped = i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1];
      if (swapped) cost[i][j] = std::min(cost[i][j], cost[i - 2][j - 2] + 1);
    }
  }
  return cost[a.size()][b.size()];
}

}  // namespace

std::string_view trim(std::string_view text) {
  constexpr std::string_view kBlanks = " \t\r\n";
  const size_t first = text.find_first_not_of(kBlanks);
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(kBlanks) - first + 1);
}

std::string toLower(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) {
    if (c >= 'A' && c <= 'Z') c = static_cast<char>(c - 'A' + 'a');
  }
  return lower;
}

bool contains(const Words& words, std::string_view word) {
  return std::find(words.begin(), words.end(), word) != words.end();
}

Words split(std::string_view text, char separator) {
  Words pieces;
  for (size_t start = 0; start < text.size();) {
    const size_t end = std::min(text.find(separator, start), text.size());
    if (end > start) pieces.push_back(text.substr(start, end - start));
    start = end + 1;
  }
  return pieces;
}

Words splitExpressions(std::string_view text) {
  Words pieces;
  size_t start = 0;
  int depth = 0;
  for (size_t at = 0; at < text.size(); ++at) {
    const char c = text[at];
    if (c == '\'' || c == '"' || c == '`') at = std::min(text.find(c, at + 1), text.size());
    if (c == '(' || c == '[') ++depth;
    if (c == ')' || c == ']') --depth;
    if (c != ',' || depth != 0) continue;
    pieces.push_back(trim(text.substr(start, at - start)));
    start = at + 1;
  }
  pieces.push_back(trim(text.substr(start)));
  std::erase(pieces, "");
  return pieces;
}

bool isWord(std::string_view text, std::string_view others) {
  return !text.empty() && std::all_of(text.begin(), text.end(), [&](char c) {
    const auto byte = static_cast<unsigned char>(c);
    return (byte < 0x80 && std::isalnum(byte) != 0) || others.find(c) != std::string_view::npos;
  });
}

bool isText(std::string_view text) {
  if (text.find('\0') != std::string_view::npos) return false;
  std::vector<char> utf16(2 * text.size());
  return utf8ToUtf16(text, utf16.data()).has_value();
}

std::string squash(std::string_view name) {
  std::string squashed = toLower(name);
  std::erase_if(squashed, [](char c) { return c == '_' || c == '-' || c == ' '; });
  return squashed;
}

std::string_view closest(std::string_view typed, const Words& candidates) {
  const std::string wanted = squash(typed);
  size_t bestDistance = std::clamp<size_t>(wanted.size() / 3, 1, 3) + 1;
  std::string_view best;
  for (const std::string_view candidate : candidates) {
    if (wanted.size() >= candidate.size() + bestDistance) continue;
    const size_t distance = editDistance(wanted, squash(candidate));
    if (distance < bestDistance) {
      bestDistance = distance;
      best = candidate;
    }
  }
  return best;
}

std::string listAlternatives(const Words& words) {
  std::string list;
  for (size_t i = 0; i < words.size(); ++i) {
    if (i > 0) list += i + 1 == words.size() ? " or " : ", ";
    list += words[i];
  }
  return list;
}

std::string show(std::string_view value) {
  const bool risky =
      value.find_first_of("@=") != std::string_view::npos || value.find("://") != std::string_view::npos;
  return risky ? "(not shown: it may hold a password)" : quoteForMessage(value);
}

}  // namespace waybill::manifest
