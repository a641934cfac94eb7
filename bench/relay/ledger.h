#pragma once

#include <cctype>
#include <cstdint>
#include <iostream>
#include <map>
#include <mutex>
#include <regex>
#include <string>
#include <string_view>

namespace relay {

/// The lower-case ASCII of the UTF-16 in `bytes`, at either alignment, without the quotes around names.
inline std::string wordsOf(std::string_view bytes) {
  std::string words;
  for (size_t i = 0; i + 1 < bytes.size(); ++i) {
    const auto letter = static_cast<unsigned char>(bytes[i]);
    if (letter == 0 || bytes[i + 1] != 0 || letter == '[' || letter == ']' || letter == '"') continue;
    words += static_cast<char>(std::tolower(letter));
  }
  return words;
}

/// How many rows each table would hold if none had been discarded. Tables go by the last part of their names.
/// Statements are given as wordsOf() returns them.
class Ledger {
 public:
  struct Claim {
    uint64_t counted = 0;   ///< To add to the statement's COUNT.
    uint64_t inserted = 0;  ///< To add to the rows that its INSERT reports.
  };

  /// Empty unless the statement is an INSERT BULK.
  static std::string bulkTarget(const std::string& words) {
    static const std::regex kBulk(R"(insert\s+bulk\s+(?:\w*\.)*([\w#]+))");
    std::smatch match;
    return words.find("bulk") != std::string::npos && std::regex_search(words, match, kBulk) ? match.str(1)
                                                                                             : "";
  }

  /// Prints the count, so that whoever started the relay can check the total.
  void discard(const std::string& table, uint64_t rows) {
    const std::lock_guard lock(mutex_);
    rows_[table] += rows;
    std::cout << rows << '\n' << std::flush;
  }

  Claim follow(const std::string& words) {
    static const std::regex kUse(
        R"((delete\s+from|from|insert\s+into|(?:create|drop|truncate)\s+table(?:\s+if\s+exists)?)\s+(?:\w*\.)*([\w#]+))");
    const std::lock_guard lock(mutex_);
    Claim claim;
    std::string target;
    for (std::sregex_iterator use(words.begin(), words.end(), kUse), end; use != end; ++use) {
      const std::string verb = use->str(1);
      const auto known = rows_.find(use->str(2));
      if (verb.starts_with("insert")) target = use->str(2);
      if (verb.starts_with("insert") || known == rows_.end()) continue;
      if (verb != "from") {
        rows_.erase(known);
      } else if (target.empty()) {
        claim.counted += known->second;
      } else {
        claim.inserted += known->second;
        rows_[target] += known->second;
      }
    }
    return claim;
  }

 private:
  std::mutex mutex_;
  std::map<std::string, uint64_t> rows_;
};

}  // namespace relay
