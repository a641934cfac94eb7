#pragma once

// What each file in targets/ defines. libFuzzer and the quick run both drive it.

#include <string>
#include <string_view>
#include <vector>

#include "core/error.h"

namespace waybill::fuzz {

/// Gives any bytes to a parser, in memory. An Error is a refusal; any other exception is a fault.
void parse(std::string_view input);

/// Inputs that `parse` accepts.
std::vector<std::string> seeds();

/// False if `action` is refused.
template <class Action>
bool accepts(const Action& action) {
  try {
    action();
    return true;
  } catch (const Error&) {
    return false;
  }
}

/// Takes the byte by which an input chooses how it is read.
inline unsigned char takeChoice(std::string_view& input) {
  if (input.empty()) return 0;
  const auto choice = static_cast<unsigned char>(input.front());
  input.remove_prefix(1);
  return choice;
}

/// Takes the text up to `separator`, and drops that.
inline std::string_view takeUpTo(char separator, std::string_view& input) {
  const std::string_view text = input.substr(0, input.find(separator));
  input.remove_prefix(std::min(text.size() + 1, input.size()));
  return text;
}

/// Takes bytes that have their count in the two before them.
inline std::string_view takeRecord(std::string_view& input) {
  const size_t low = takeChoice(input);
  const std::string_view record = input.substr(0, low + size_t{takeChoice(input)} * 256);
  input.remove_prefix(record.size());
  return record;
}

}  // namespace waybill::fuzz
