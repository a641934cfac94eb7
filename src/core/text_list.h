#pragma once

#include <string>
#include <string_view>

namespace waybill {

/// Appends `item` to a list, after `separator` unless it is the first.
inline void appendItem(std::string& list, std::string_view item, std::string_view separator = ", ") {
  if (!list.empty()) list += separator;
  list += item;
}

}  // namespace waybill
