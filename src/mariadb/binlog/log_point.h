#pragma once

#include <compare>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace waybill::mariadb::binlog {

struct Gtid {
  uint32_t domain = 0;
  uint32_t server = 0;
  uint64_t sequence = 0;

  std::string text() const;
  bool operator==(const Gtid&) const = default;
};

/// The last transaction of each replication domain.
class GtidState {
 public:
  /// From a list such as `0-1-100,7-2-5`, which may be empty. Throws if it is none.
  static GtidState parse(std::string_view text);

  void advance(const Gtid& gtid);
  /// Whether it is further in some domain.
  bool exceeds(const GtidState& other) const;
  /// Whether it has each GTID of `other`.
  bool includes(const GtidState& other) const;
  std::string text() const;
  bool operator==(const GtidState&) const = default;

 private:
  std::vector<Gtid> last_;  ///< In order of domain.
};

/// Orders the events of one server, which GTIDs do not do across domains.
struct Place {
  uint32_t file = 0;  ///< The number in its name.
  uint64_t offset = 0;

  auto operator<=>(const Place&) const = default;  // NOLINT(modernize-use-nullptr): misread by clang-tidy 14
};

inline constexpr uint64_t kFirstEventOffset = 4;

struct LogFile {
  std::string name;
  /// With `server`, tells it from a file that got the same name in another history.
  uint32_t created = 0;
  uint32_t server = 0;

  bool operator==(const LogFile&) const = default;
};

Place placeIn(std::string_view fileName, uint64_t offset);

/// A point between two transactions.
struct LogPoint {
  LogFile file;
  Place place;
  GtidState gtids;
};

}  // namespace waybill::mariadb::binlog
