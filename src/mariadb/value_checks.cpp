#include "mariadb/value_checks.h"

#include <arpa/inet.h>
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <unordered_map>

#include "core/calendar.h"
#include "core/unicode.h"

namespace waybill::mariadb {
namespace {

constexpr int64_t kFirstYear = 1901;
/// ColumnStore keeps strings of up to that size like numbers, and longer ones in a dictionary.
constexpr size_t kInlineBytes = 8;

template <class T, class Check>
void forEachValue(const Column& column, size_t rows, Check check) {
  size_t row = 0;
  try {
    for (; row < rows; ++row) {
      if (!column.isNull(row)) check(column.at<T>(row));
    }
  } catch (BadValue& bad) {
    bad.row = row;
    throw;
  }
}

[[noreturn]] void refuseLength(size_t size, std::string_view unit, size_t limit) {
  throw BadValue{
      fmt::format("takes {} {}, and the column holds at most {}; widen the column, or set `length` "
                  "or `type` for one that is created",
                  size, unit, limit)};
}

size_t countCharacters(const LoadedColumn& target, std::string_view text, Buffer& scratch) {
  const std::optional<size_t> wideBytes = utf8ToUtf16(text, scratch.reserve(text.size() * 2));
  if (!wideBytes) throw BadValue{"is not valid UTF-8; use a varbinary or blob `type`"};
  const size_t characters = std::ranges::count_if(text, [](char byte) { return (byte & 0xC0) != 0x80; });
  if (target.values.basicPlaneOnly && *wideBytes != characters * 2)
    throw BadValue{fmt::format("has a character that {} lacks; use utf8mb4", target.type.charset)};
  return characters;
}

void checkText(const LoadedColumn& target, std::string_view text, Buffer& scratch) {
  const size_t characters = isAscii(text) ? text.size() : countCharacters(target, text, scratch);
  const std::optional<size_t> bytes = target.charset ? target.charset->storedSize(text) : text.size();
  const DataType& type = target.type;
  if (!bytes) throw BadValue{fmt::format("has a character that {} lacks; use utf8mb4", type.charset)};
  if (type.family == Family::Char && text.ends_with(' '))
    throw BadValue{"ends in a space, which char does not keep; use varchar, or trim it in `source.query`"};
  if (type.family == Family::Text && *bytes > type.length) refuseLength(*bytes, "bytes", type.length);
  if (type.family != Family::Text && characters > type.length)
    refuseLength(characters, "characters", type.length);
}

void checkBytes(const LoadedColumn& target, std::string_view bytes) {
  const DataType& type = target.type;
  if (bytes.size() > type.length) refuseLength(bytes.size(), "bytes", type.length);
  if (target.values.fixedLength && bytes.size() < type.length) {
    throw BadValue{
        fmt::format("takes {} bytes, and the column holds exactly {}; set `pad: true` to append zero bytes",
                    bytes.size(), type.length)};
  }
}

/// The server would take another letter case, a position, or the members of a set in another order.
void checkLabels(const DataType& type, const Column& column, size_t rows) {
  std::unordered_map<std::string_view, size_t> positions;
  for (const std::string& label : type.labels) positions.emplace(label, positions.size());
  forEachValue<std::string_view>(column, rows, [&](std::string_view text) {
    if (type.family == Family::Enum) {
      if (positions.contains(text)) return;
      throw BadValue{"is not a label of the enum; add it, or set `as: text` for a column that is created"};
    }
    for (size_t start = 0, least = 0; !text.empty() && start <= text.size();) {
      const std::string_view member = text.substr(start, text.find(',', start) - start);
      const auto found = positions.find(member);
      if (found == positions.end() || found->second < least) {
        throw BadValue{
            "is not a list of the set's labels in their order; add them, or set `as: text` for a column that "
            "is "
            "created"};
      }
      least = found->second + 1;
      start += member.size() + 1;
    }
  });
}

/// Rounds as the server does for `float(m,d)` and `double(m,d)`.
void checkFloat(const DataType& type, double value) {
  if (type.isUnsigned && value < 0) throw BadValue{"is negative, and the column is unsigned"};
  if (!type.scale) return;
  const double unit = std::pow(10.0, *type.scale);
  const double most = std::pow(10.0, static_cast<int>(type.length) - *type.scale) - 1 / unit;
  const double rounded = std::floor(value) + std::rint((value - std::floor(value)) * unit) / unit;
  const double stored = type.family == Family::Float ? static_cast<float>(rounded) : rounded;
  if (stored != value || std::abs(rounded) > most)
    throw BadValue{"has more digits than the column declares; use float or double without digits"};
}

/// The server keeps the bytes of some UUIDs in another order, and refuses those that would look like one.
void checkUuid(UInt128 uuid) {
  const auto version = static_cast<uint8_t>(uuid >> 72);
  const auto variant = static_cast<uint8_t>(uuid >> 56);
  if (version >= 0x80 && variant >= 1 && variant <= 0x80) {
    throw BadValue{
        "has a version and variant that MariaDB's uuid refuses; set `as: text`, or use a varchar(36)"};
  }
}

void checkGeometry(std::string_view bytes) {
  constexpr size_t kShortest = 13;
  constexpr size_t kKindAt = 5;
  constexpr uint32_t kKinds = 7;
  if (bytes.size() < kShortest || loadUnaligned<uint32_t>(bytes.data() + kKindAt) - 1 >= kKinds)
    throw BadValue{"is not a geometry as MariaDB stores it: four bytes of SRID, then WKB"};
}

/// As the server writes an address: unlike inet_ntop, it shortens even a single group of zeros.
void checkAddress(int family, std::string_view text) {
  std::array<char, INET6_ADDRSTRLEN> written{};
  in6_addr address{};
  if (inet_pton(family, std::string(text).c_str(), &address) != 1) throw BadValue{"is not an IP address"};
  std::string usual = inet_ntop(family, &address, written.data(), written.size());
  if (const size_t zero = (":" + usual + ":").find(":0:");
      family == AF_INET6 && zero != std::string::npos && usual.find("::") == std::string::npos)
    usual = zero == 0 ? "::" + usual.substr(2)
                      : usual.substr(0, zero) + ":" + usual.substr(std::min(zero + 2, usual.size()));
  if (usual != text)
    throw BadValue{fmt::format("would be stored as {}; use varchar to keep its spelling", usual)};
}

void checkColumnStoreTime(const ColumnType& type, int64_t ticks) {
  const Instant time = type.instantOf(ticks);
  const bool isAllZero = time.nanos == ColumnType::date(0, 0).instantOf(kFirstZeroDay).nanos;
  if (type.isTime() && ticks < type.min && !isAllZero)
    throw BadValue{"is a zero date that ColumnStore lacks; set `zero_dates`, or use an InnoDB table"};
  const int64_t fraction =
      type.isTime() ? time.nanosOfSecond() : std::abs(ticks) % powerOfTen(type.scale) * type.nanosPerTick();
  if (type.scale != 6 && fraction != 0 && fraction < kNanosPerSecond / 10)
    throw BadValue{"has a fraction that ColumnStore would show without its leading zeros; use a scale of 6"};
}

void checkForColumnStore(const LoadedColumn& target, const Column& column, size_t rows) {
  const ColumnType& type = target.values;
  if (type.isString()) {
    const bool isInline = storedBytes(target.type) <= kInlineBytes;
    forEachValue<std::string_view>(column, rows, [&](std::string_view text) {
      if (text.empty() && !target.keepsEmptyStrings) {
        throw BadValue{
            "would become NULL in ColumnStore; to allow it, set `empty_strings: null` (--empty-strings "
            "null), or use an InnoDB table"};
      }
      if (text.starts_with("_CpNuLl_") || (text.size() >= kInlineBytes && text[0] == '\0'))
        throw BadValue{
            "would become NULL in ColumnStore; replace it in `source.query`, or use an InnoDB table"};
      if (isInline && text.find('\0') != std::string_view::npos)
        throw BadValue{
            "has a zero byte, which ColumnStore drops in so short a column; set a greater `length`"};
    });
  } else if (type.kind == Kind::Float64) {
    forEachValue<double>(column, rows, [](double value) {
      if (std::fpclassify(value) == FP_SUBNORMAL)
        throw BadValue{"is too close to 0 for ColumnStore; use an InnoDB table"};
    });
  } else if (type.isTime() || type.kind == Kind::TimeOfDay) {
    forEachValue<int64_t>(column, rows, [&](int64_t ticks) { checkColumnStoreTime(type, ticks); });
  }
  for (size_t row = 0; target.type.family == Family::Timestamp && row < rows; ++row) {
    if (column.isNull(row)) throw BadValue{"would become the current time in ColumnStore; use datetime", row};
  }
}

/// The server writes rows for cpimport as text, in which byte 17 quotes, and doubles have 15 digits.
void checkForImport(const ColumnType& type, const Column& column, size_t rows) {
  const auto refuse = [] {
    throw BadValue{
        "would be changed by cpimport, which fills a new ColumnStore table; create the table first, as "
        "`waybill plan` prints it"};
  };
  if (type.kind == Kind::Text) {
    forEachValue<std::string_view>(column, rows, [&](std::string_view text) {
      if (text == "\\N" || text.find('\0') != std::string_view::npos ||
          text.find('\x11') != std::string_view::npos)
        refuse();
    });
  } else if (type.kind == Kind::Float64) {
    forEachValue<double>(column, rows, [&](double value) {
      std::array<char, 32> digits{};
      const char* end =
          std::to_chars(digits.begin(), digits.end(), value, std::chars_format::scientific, 14).ptr;
      double imported = 0;
      std::from_chars(digits.data(), end, imported);
      if (imported != value) refuse();
    });
  }
}

}  // namespace

void checkValues(const LoadedColumn& target, const Column& column, size_t rows, Buffer& scratch) {
  if (target.destination != Destination::InnoDb) checkForColumnStore(target, column, rows);
  if (target.destination == Destination::NewColumnStore) checkForImport(target.values, column, rows);
  const DataType& type = target.type;
  switch (type.family) {
    case Family::Char:
    case Family::VarChar:
    case Family::Text:
      if (target.values.kind == Kind::Text)
        return forEachValue<std::string_view>(column, rows,
                                              [&](auto text) { checkText(target, text, scratch); });
      [[fallthrough]];
    case Family::Binary:
    case Family::VarBinary:
    case Family::Blob:
      return forEachValue<std::string_view>(column, rows, [&](auto bytes) { checkBytes(target, bytes); });
    case Family::Enum:
    case Family::Set: return checkLabels(type, column, rows);
    case Family::Float:
    case Family::Double:
      return forEachValue<double>(column, rows, [&](double value) { checkFloat(type, value); });
    case Family::Uuid: return forEachValue<UInt128>(column, rows, checkUuid);
    case Family::Geometry: return forEachValue<std::string_view>(column, rows, checkGeometry);
    case Family::Inet4:
    case Family::Inet6:
      return forEachValue<std::string_view>(column, rows, [&](std::string_view text) {
        checkAddress(type.family == Family::Inet4 ? AF_INET : AF_INET6, text);
      });
    case Family::Year:
      return forEachValue<int64_t>(column, rows, [](int64_t year) {
        if (year != 0 && year < kFirstYear) throw BadValue{"is neither 0 nor a year from 1901; use smallint"};
      });
    case Family::Decimal:
      if (!type.isUnsigned || target.values.kind != Kind::LongDecimal) return;
      return forEachValue<std::string_view>(column, rows, [](std::string_view digits) {
        if (digits.starts_with('-')) throw BadValue{"is negative, and the column is unsigned"};
      });
    default: return;
  }
}

}  // namespace waybill::mariadb
