#include "mariadb/binlog/log_point.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>

#include "core/error.h"
#include "core/text_list.h"
#include "mariadb/binlog/bytes.h"

namespace waybill::mariadb::binlog {
namespace {

/// Takes a number, and `separator` unless the text ends there.
template <class Number>
bool takeNumber(std::string_view& rest, Number& number, char separator) {
  const auto [end, error] = std::from_chars(rest.data(), rest.data() + rest.size(), number);
  rest.remove_prefix(end - rest.data());
  if (error != std::errc() || (!rest.empty() && rest[0] != separator)) return false;
  if (!rest.empty()) rest.remove_prefix(1);
  return true;
}

}  // namespace

std::string Gtid::text() const {
  return fmt::format("{}-{}-{}", domain, server, sequence);
}

GtidState GtidState::parse(std::string_view text) {
  GtidState state;
  for (std::string_view rest = text; !rest.empty();) {
    Gtid gtid;
    if (!takeNumber(rest, gtid.domain, '-') || !takeNumber(rest, gtid.server, '-') ||
        !takeNumber(rest, gtid.sequence, ',')) {
      throw Error(ErrorKind::Failed, fmt::format("`{}` is not a list of GTIDs", text));
    }
    state.advance(gtid);
  }
  return state;
}

void GtidState::advance(const Gtid& gtid) {
  const auto found = std::ranges::lower_bound(last_, gtid.domain, {}, &Gtid::domain);
  if (found != last_.end() && found->domain == gtid.domain) {
    *found = gtid;
  } else {
    last_.insert(found, gtid);
  }
}

bool GtidState::exceeds(const GtidState& other) const {
  return std::ranges::any_of(last_, [&](const Gtid& gtid) {
    const auto theirs = std::ranges::find(other.last_, gtid.domain, &Gtid::domain);
    return theirs == other.last_.end() || gtid.sequence > theirs->sequence;
  });
}

bool GtidState::includes(const GtidState& other) const {
  return std::ranges::all_of(other.last_,
                             [&](const Gtid& gtid) { return std::ranges::count(last_, gtid) != 0; });
}

std::string GtidState::text() const {
  std::string list;
  for (const Gtid& gtid : last_) appendItem(list, gtid.text(), ",");
  return list;
}

Place placeIn(std::string_view fileName, uint64_t offset) {
  Place place{.offset = offset};
  std::string_view digits = fileName.substr(fileName.rfind('.') + 1);
  if (!takeNumber(digits, place.file, '.')) refuseLog(fmt::format("a file without a number, {}", fileName));
  return place;
}

}  // namespace waybill::mariadb::binlog
