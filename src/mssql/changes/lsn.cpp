#include "mssql/changes/lsn.h"

#include <fmt/core.h>

#include <cctype>

#include "core/error.h"
#include "core/unicode.h"

namespace waybill::mssql::changes {
namespace {

constexpr size_t kLsnBytes = 10;
constexpr std::string_view kHexDigits = "0123456789abcdef";

}  // namespace

Lsn lsnOfBytes(std::string_view bytes) {
  Lsn lsn = 0;
  for (const char byte : bytes) lsn = lsn << 8 | static_cast<unsigned char>(byte);
  return lsn;
}

tds::Parameter lsnParameter(Lsn lsn) {
  std::string bytes(kLsnBytes, '\0');
  for (size_t i = kLsnBytes; i-- > 0; lsn >>= 8) bytes[i] = static_cast<char>(lsn);
  return {"binary(10)", {tds::TypeId::Binary, kLsnBytes}, std::move(bytes)};
}

void appendHex(std::string& text, UInt128 number, size_t digits) {
  text.resize(text.size() + digits);
  for (char* digit = text.data() + text.size(); digits-- > 0; number >>= 4)
    *--digit = kHexDigits[static_cast<size_t>(number & 15)];
}

void spellLsn(Lsn lsn, std::string& token) {
  token = "0x";
  appendHex(token, lsn, 2 * kLsnBytes);
}

std::string tokenOf(Lsn lsn) {
  std::string token;
  spellLsn(lsn, token);
  return token;
}

Lsn lsnOfToken(std::string_view token) {
  const std::string lower = foldCase(token);
  if (lower.size() != 2 + 2 * kLsnBytes || !lower.starts_with("0x") ||
      lower.find_first_not_of(kHexDigits, 2) != std::string::npos) {
    throw Error(ErrorKind::Failed, fmt::format("the offset {} is not an LSN, which is 0x and 20 hex digits; "
                                               "correct it, or run again with --resnapshot",
                                               quoteForMessage(token)));
  }
  Lsn lsn = 0;
  for (const char digit : lower.substr(2)) lsn = lsn << 4 | kHexDigits.find(digit);
  return lsn;
}

}  // namespace waybill::mssql::changes
