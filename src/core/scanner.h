#pragma once

#include <cctype>
#include <cstdint>
#include <string_view>

#include "core/numbers.h"

namespace waybill {

/// Consumes text from the front.
class Scanner {
 public:
  explicit Scanner(std::string_view text) : rest_(text) {}

  bool done() const { return rest_.empty(); }
  bool atDigit() const { return !done() && rest_[0] >= '0' && rest_[0] <= '9'; }

  /// Consumes `word` if it comes next, in any letter case.
  bool take(std::string_view word) {
    if (rest_.size() < word.size()) return false;
    for (size_t i = 0; i < word.size(); ++i) {
      if (std::toupper(static_cast<unsigned char>(rest_[i])) != word[i]) return false;
    }
    rest_.remove_prefix(word.size());
    return true;
  }

  /// Consumes `least` to `most` digits; -1 if there are fewer.
  int64_t digits(int least, int most) {
    int64_t value = 0;
    int count = 0;
    for (; count < most && atDigit(); ++count, rest_.remove_prefix(1)) value = value * 10 + (rest_[0] - '0');
    return count < least ? -1 : value;
  }

  /// Consumes a decimal fraction if one comes next, and gives it in nanoseconds.
  int64_t fraction() {
    if (!take(".") && !take(",")) return 0;
    const size_t before = rest_.size();
    const int64_t value = digits(1, 9);
    return value * powerOfTen(9 - static_cast<int>(before - rest_.size()));
  }

 private:
  std::string_view rest_;
};

}  // namespace waybill
