#include "replicate/log_json.h"

#include <fmt/compile.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

#include "core/text_form.h"
#include "core/unicode.h"

namespace waybill::replicate {
namespace {

using Scratch = std::array<char, kTextFormRoom>;

constexpr size_t kMicrosecondDigits = 6;
constexpr std::string_view kHexDigits = "0123456789abcdef";

void appendHexByte(std::string& out, unsigned char byte) {
  out += kHexDigits[byte >> 4];
  out += kHexDigits[byte & 15];
}

void appendEscape(std::string& out, unsigned char byte) {
  constexpr std::string_view kEscaped = "\"\\\b\f\n\r\t";
  constexpr std::string_view kLetters = "\"\\bfnrt";
  out += '\\';
  if (const size_t at = kEscaped.find(static_cast<char>(byte)); at != std::string_view::npos) {
    out += kLetters[at];
  } else {
    out += "u00";
    appendHexByte(out, byte);
  }
}

void writeBool(std::string& out, const ColumnType& /*type*/, const Column& column, size_t row) {
  out += column.at<int64_t>(row) != 0 ? "true" : "false";
}

template <class T>
void writeInteger(std::string& out, const ColumnType& /*type*/, const Column& column, size_t row) {
  Scratch text;
  out.append(text.data(), fmt::format_to(text.data(), FMT_COMPILE("{}"), column.at<T>(row)) - text.data());
}

/// As Python's `str` of a Decimal, which gives an exponent to what is below a millionth.
template <class T>
void writeDecimal(std::string& out, const ColumnType& type, const Column& column, size_t row) {
  Scratch text;
  std::string_view digits(text.data(), fmt::format_to(text.data(), FMT_COMPILE("{}"), column.at<T>(row)));
  out += '"';
  if (digits[0] == '-') {
    out += '-';
    digits.remove_prefix(1);
  }
  const int whole = static_cast<int>(digits.size()) - type.scale;
  if (whole > 0) {
    out += digits.substr(0, whole);
    if (type.scale > 0) (out += '.') += digits.substr(whole);
  } else if (whole > -6) {
    out.append("0.").append(-whole, '0') += digits;
  } else {
    out += digits[0];
    if (digits.size() > 1) (out += '.') += digits.substr(1);
    out.append("E").append(std::to_string(whole - 1));
  }
  out += '"';
}

/// As Python's `repr`. fmt chooses the same digits, and an exponent in the same cases.
void writeFloat(std::string& out, const ColumnType& /*type*/, const Column& column, size_t row) {
  const auto value = column.at<double>(row);
  if (!std::isfinite(value)) throw BadValue{"has no form in JSON; leave the column out with --exclude"};
  Scratch text;
  const std::string_view digits(text.data(), fmt::format_to(text.data(), FMT_COMPILE("{}"), value));
  out += digits;
  if (digits.find_first_of(".e") == std::string_view::npos) out += ".0";
}

/// As Python's `str`: no fraction, or six digits. Further digits follow only if they are not 0.
template <size_t kMostDigits>
void writeTime(std::string& out, const ColumnType& type, const Column& column, size_t row) {
  Scratch scratch;
  const std::string_view text(scratch.data(), writeTextForm(scratch.data(), type, column, row));
  const size_t point = text.find('.');
  (out += '"') += text.substr(0, point);
  if (point != std::string_view::npos) {
    std::string_view fraction = text.substr(point + 1, std::min<size_t>(type.scale, kMostDigits));
    fraction = fraction.substr(0, fraction.find_last_not_of('0') + 1);
    if (!fraction.empty())
      ((out += '.') += fraction)
          .append(kMicrosecondDigits - std::min(kMicrosecondDigits, fraction.size()), '0');
    out += text.substr(point + 1 + type.scale);
  }
  out += '"';
}

template <bool kUpperCase>
void writeUuid(std::string& out, const ColumnType& /*type*/, const Column& column, size_t row) {
  constexpr std::string_view kDigits = kUpperCase ? "0123456789ABCDEF" : kHexDigits;
  const size_t start = out.size();
  out += R"("00000000-0000-0000-0000-000000000000")";
  auto uuid = column.at<UInt128>(row);
  for (size_t at = out.size() - 2; at > start; --at) {
    if (out[at] == '-') continue;
    out[at] = kDigits[static_cast<size_t>(uuid & 15)];
    uuid >>= 4;
  }
}

void writeText(std::string& out, const ColumnType& /*type*/, const Column& column, size_t row) {
  appendJsonString(out, column.at<std::string_view>(row));
}

void writeHex(std::string& out, const ColumnType& /*type*/, const Column& column, size_t row) {
  out += '"';
  for (const char byte : column.at<std::string_view>(row)) appendHexByte(out, byte);
  out += '"';
}

void writeBytesLiteral(std::string& out, const ColumnType& /*type*/, const Column& column, size_t row) {
  const auto bytes = column.at<std::string_view>(row);
  const auto has = [&](char wanted) { return bytes.find(wanted) != std::string_view::npos; };
  const char quote = has('\'') && !has('"') ? '"' : '\'';
  std::string literal{'b', quote};
  for (const char byte : bytes) {
    if (byte == quote || byte == '\\') {
      literal += {'\\', byte};
    } else if (byte == '\t' || byte == '\n' || byte == '\r') {
      appendEscape(literal, byte);
    } else if (byte >= ' ' && byte <= '~') {
      literal += byte;
    } else {
      appendHexByte(literal += "\\x", byte);
    }
  }
  appendJsonString(out, literal + quote);
}

}  // namespace

void appendJsonString(std::string& out, std::string_view text) {
  out += '"';
  size_t copied = 0;
  unsigned seen = 0;
  for (size_t at = 0; at < text.size(); ++at) {
    const auto byte = static_cast<unsigned char>(text[at]);
    seen |= byte;
    if (byte >= ' ' && byte != '"' && byte != '\\') continue;
    out += text.substr(copied, at - copied);
    appendEscape(out, byte);
    copied = at + 1;
  }
  (out += text.substr(copied)) += '"';
  if (seen >= 0x80 && !isUtf8(text))
    throw BadValue{"is not valid UTF-8, so JSON cannot hold it; leave the column out with --exclude"};
}

RowJson::Write RowJson::writerOf(const ColumnType& type, JsonStyle style) {
  const bool isWide = type.storage() == Storage::Int128;
  switch (type.kind) {
    case Kind::Bool: return writeBool;
    case Kind::Integer: return isWide ? writeInteger<Int128> : writeInteger<int64_t>;
    case Kind::Decimal: return isWide ? writeDecimal<Int128> : writeDecimal<int64_t>;
    case Kind::Float32:
    case Kind::Float64: return writeFloat;
    case Kind::Date:
    case Kind::Timestamp:
    case Kind::TimeOfDay: return style.lossy ? writeTime<kMicrosecondDigits> : writeTime<9>;
    case Kind::Uuid: return style.upperCaseUuids ? writeUuid<true> : writeUuid<false>;
    case Kind::Binary: return style.lossy ? writeBytesLiteral : writeHex;
    default: return writeText;
  }
}

RowJson::RowJson(std::span<const std::string> names, std::span<const ColumnType> types,
                 std::vector<size_t> columns, JsonStyle style) {
  // The order of UTF-8's bytes is that of its code points, by which Python sorts.
  std::ranges::sort(columns, {}, [&](size_t column) -> const std::string& { return names[column]; });
  columns.erase(std::unique(columns.begin(), columns.end()), columns.end());
  for (const size_t column : columns) {
    std::string opening = members_.empty() ? "" : ",";
    appendJsonString(opening, names[column]);
    members_.push_back({opening + ':', column, types[column], writerOf(types[column], style)});
  }
}

void RowJson::append(std::string& out, const Batch& rows, size_t row) const {
  out += '{';
  for (const Member& member : members_) {
    out += member.opening;
    const Column& column = rows.columns[member.column];
    if (column.isNull(row)) {
      out += "null";
      continue;
    }
    try {
      member.write(out, member.type, column, row);
    } catch (BadValue& bad) {
      bad.row = row;
      bad.column = member.column;
      throw;
    }
  }
  out += '}';
}

}  // namespace waybill::replicate
