#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

namespace waybill {

/// Writes UTF-16LE to `out`, which is 2-byte aligned and has room for twice the input.
/// Returns the bytes written, or nothing if the input is not valid UTF-8.
std::optional<size_t> utf8ToUtf16(std::string_view utf8, char* out);

/// Writes UTF-8 to `out`, which has room for 1.5 times the input. The input needs no alignment.
/// Returns the bytes written, or nothing if the input is not valid UTF-16LE.
std::optional<size_t> utf16ToUtf8(std::string_view utf16, char* out);

/// For names, SQL and passwords. Throws ErrorKind::Usage, without quoting the text, on invalid UTF-8.
std::string toUtf16(std::string_view utf8);

/// For names and messages from a server. What is not valid UTF-16LE becomes U+FFFD.
std::string fromUtf16(std::string_view utf16);

/// A form in which names that differ only in letter case are equal.
std::string foldCase(std::string_view utf8);

std::string lowerCase(std::string_view utf8);

bool isUtf8(std::string_view bytes);

/// The item with exactly that name, or else the first whose name differs only in letter case, or null.
template <class Items, class Item>
const Item* findNamed(const Items& items, std::string_view name, std::string Item::*nameOf) {
  for (const Item& item : items) {
    if (item.*nameOf == name) return &item;
  }
  const std::string folded = foldCase(name);
  for (const Item& item : items) {
    if (foldCase(item.*nameOf) == folded) return &item;
  }
  return nullptr;
}

/// A value as it may stand in a message: quoted, cut short, with control and invalid bytes escaped.
std::string quoteForMessage(std::string_view bytes);

}  // namespace waybill
