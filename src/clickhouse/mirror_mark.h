#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace waybill::clickhouse {

/// What the comment of a mirror's view says. Whoever may read the view may read this.
struct MirrorMark {
  static constexpr std::string_view kOpening = "waybill mirror v1: ";

  std::string generation;  ///< The table under the view, in the same database.
  std::vector<std::string> key;

  std::string toComment() const;
  /// Nothing for any other table or view.
  static std::optional<MirrorMark> of(std::string_view engine, std::string_view comment);
};

}  // namespace waybill::clickhouse
