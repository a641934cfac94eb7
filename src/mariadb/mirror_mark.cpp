#include "mariadb/mirror_mark.h"

#include <fmt/core.h>

#include <sstream>

#include "core/digest.h"
#include "core/error.h"
#include "core/random_key.h"
#include "core/text_list.h"
#include "mariadb/sql.h"

namespace waybill::mariadb {
namespace {

constexpr std::string_view kOpening = "waybill mirror ";
constexpr int kFormat = 1;
constexpr size_t kNameDigits = 16;

/// Differs for any two values of the column, and shows where it ends.
std::string exactText(const LoadedColumn& column, std::string_view qualifier) {
  std::string name = fmt::format("{}{}", qualifier, quoteName(column.name));
  switch (column.type.family) {
    // As text, a float has too few digits.
    case Family::Float:
    case Family::Double: return fmt::format("CAST({} AS DOUBLE)", name);
    case Family::Integer:
    case Family::Decimal:
    case Family::Date:
    case Family::DateTime:
    case Family::Timestamp:
    case Family::Time: return name;
    // Several of these could be longer than the server lets a string be.
    case Family::Text:
    case Family::Blob:
    case Family::Geometry: return fmt::format("SHA2(CAST({} AS BINARY), 256)", name);
    default: return fmt::format("HEX(CAST({} AS BINARY))", name);
  }
}

}  // namespace

std::string mirrorPrefix(const TableName& target) {
  return fmt::format("waybill_{}_", fingerprint(quoteTable(target)).substr(0, kNameDigits));
}

std::string newMirrorName(const TableName& target) {
  return mirrorPrefix(target) + randomKey().substr(0, kNameDigits);
}

std::string MirrorMark::text() const {
  std::string text = fmt::format("{}{} {} {} {:d} {:d}", kOpening, kFormat, generation,
                                 definition.empty() ? "-" : definition, keepsEmptyStrings, hasHash);
  for (const size_t position : key) text += fmt::format(" {}", position);
  return text;
}

std::optional<MirrorMark> MirrorMark::of(const std::string& comment) {
  if (!comment.starts_with(kOpening)) return std::nullopt;
  std::istringstream words(comment.substr(kOpening.size()));
  int format = 0;
  if (words >> format && format > kFormat)
    throw Error(ErrorKind::Failed, "the target is a mirror that a later waybill made; upgrade waybill");
  MirrorMark mark;
  if (!(words >> mark.generation >> mark.definition >> mark.keepsEmptyStrings >> mark.hasHash))
    return std::nullopt;
  if (mark.definition == "-") mark.definition.clear();
  for (size_t position = 0; words >> position;) mark.key.push_back(position);
  return mark;
}

std::array<std::string, 2> hashExpressions(std::span<const LoadedColumn> columns,
                                           std::string_view qualifier) {
  std::string values;
  for (const LoadedColumn& column : columns)
    appendItem(values, fmt::format("IFNULL(CAST({} AS BINARY), 'N')", exactText(column, qualifier)));
  const auto digitsFrom = [&](int first) {
    return fmt::format("CAST(CONV(MID(SHA2(CONCAT_WS(',', {}), 256), {}, 15), 16, 10) AS SIGNED)", values,
                       first);
  };
  return {digitsFrom(1), digitsFrom(16)};
}

}  // namespace waybill::mariadb
