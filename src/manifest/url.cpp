#include "manifest/url.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>

#include "manifest/address.h"
#include "manifest/choices.h"
#include "manifest/text.h"

namespace waybill::manifest {
namespace {

constexpr size_t kNone = std::string_view::npos;
constexpr size_t kMaxUrlBytes = 65'536;

[[noreturn]] void refuse(std::string_view reason) {
  throw Error(ErrorKind::Usage,
              fmt::format("{}. Write user:password@host:port/database?options, and use percent-encoding for "
                          "special characters: @ is %40, / is %2F, ? is %3F, # is %23, % is %25",
                          reason));
}

struct Decoded {
  std::string text;
  bool hasEscape = false;
  bool hasBarePercent = false;
};

Decoded percentDecode(std::string_view encoded) {
  Decoded decoded;
  for (size_t i = 0; i < encoded.size(); ++i) {
    const char* digits = encoded.data() + i + 1;
    unsigned char byte = 0;
    if (encoded[i] == '%' && i + 2 < encoded.size() &&
        std::from_chars(digits, digits + 2, byte, 16).ptr == digits + 2) {
      decoded.text += static_cast<char>(byte);
      decoded.hasEscape = true;
      i += 2;
    } else {
      decoded.text += encoded[i];
      decoded.hasBarePercent = decoded.hasBarePercent || encoded[i] == '%';
    }
  }
  return decoded;
}

/// `rawMarks` are characters that nobody who encoded this part would have left as they are.
std::string decode(std::string_view encoded, std::string_view what, std::string_view rawMarks = "") {
  const Decoded decoded = percentDecode(encoded);
  const bool looksRaw = decoded.hasBarePercent || encoded.find_first_of(rawMarks) != kNone;
  if (decoded.hasEscape && looksRaw) refuse(fmt::format("{} in the URL is only partly encoded", what));
  if (!isText(decoded.text)) refuse(fmt::format("{} in the URL is not UTF-8 once decoded", what));
  return decoded.text;
}

/// What follows the credentials, still encoded.
struct Location {
  std::string_view address;
  std::string_view database;
  std::string_view query;
};

Location splitLocation(std::string_view text) {
  const std::string_view beforeQuery = text.substr(0, text.find('?'));
  Location location{.address = beforeQuery.substr(0, beforeQuery.find('/'))};
  location.database = beforeQuery.substr(std::min(location.address.size() + 1, beforeQuery.size()));
  if (location.database.ends_with('/')) location.database.remove_suffix(1);
  location.query = text.substr(std::min(beforeQuery.size() + 1, text.size()));
  return location;
}

/// Whether somebody could have meant `text` as a host, a database and options.
bool couldBeLocation(std::string_view text) {
  const Location location = splitLocation(text);
  const size_t equals = location.query.find('=');
  return location.address.find('@') == kNone && parseAddress(percentDecode(location.address).text) &&
         location.database.find_first_of("/#") == kNone &&
         (location.query.empty() || (equals != kNone && isWord(location.query.substr(0, equals), "_.-")));
}

/// The credentials end at the last `@`. If that one could also belong to the database or an option, a guess
/// might print a part of the password as the host, or send the password to the wrong host.
void refuseSecondReading(std::string_view rest, size_t lastAt) {
  for (size_t start = 0; start <= lastAt; start = rest.find('@', start) + 1) {
    if (couldBeLocation(rest.substr(start))) refuse("it is not clear which @ in the URL ends the password");
  }
}

void readCredentials(std::string_view credentials, ConnectionParts& parts) {
  const std::string_view user = credentials.substr(0, credentials.find(':'));
  if (user.find_first_of("/?#;") != kNone) refuse("the user in the URL holds one of / ? # ;");
  parts.user = decode(user, "the user");
  if (user.size() < credentials.size()) {
    parts.password = Secret(decode(credentials.substr(user.size() + 1), "the password", "/?#"));
  }
}

std::vector<Option> readOptions(std::string query, Plus plus) {
  if (plus == Plus::IsSpace) std::replace(query.begin(), query.end(), '+', ' ');
  std::vector<Option> options;
  for (const std::string_view option : split(query, '&')) {
    const size_t equals = option.find('=');
    if (equals == kNone) refuse("an option in the URL is not of the form name=value");
    options.push_back(
        {decode(option.substr(0, equals), "an option"), decode(option.substr(equals + 1), "an option")});
  }
  return options;
}

}  // namespace

bool isUrl(std::string_view text) {
  const size_t end = text.find("://");
  return end != kNone && isWord(text.substr(0, end), "+-_");
}

ConnectionParts parseUrl(std::string_view url, Plus plus) {
  url = trim(url);
  if (!isUrl(url)) throw Error(ErrorKind::Usage, fmt::format("a URL must start with {}", kSchemes));
  if (url.size() > kMaxUrlBytes) throw Error(ErrorKind::Usage, "the URL is longer than 64 KiB");
  ConnectionParts parts{.scheme = std::string(url.substr(0, url.find(':')))};
  std::string_view rest = url.substr(parts.scheme.size() + 3);
  if (const std::string squashed = squash(rest);
      squashed.find(";password=") != kNone || squashed.find(";pwd=") != kNone) {
    refuse("this is a connection string, not a URL");
  }

  if (const size_t lastAt = rest.rfind('@'); lastAt != kNone) {
    refuseSecondReading(rest, lastAt);
    readCredentials(rest.substr(0, lastAt), parts);
    rest.remove_prefix(lastAt + 1);
  }
  const Location location = splitLocation(rest);
  parts.address = percentDecode(location.address).text;
  if (!parseAddress(parts.address)) refuse("the URL has no valid host and port");
  if (rest.find('#') != kNone) refuse("the URL has a # after the host");
  if (location.database.find_first_of("/;&=") != kNone)
    refuse("the database in the URL holds one of / ; & =");
  parts.database = decode(location.database, "the database");
  parts.options = readOptions(std::string(location.query), plus);
  return parts;
}

}  // namespace waybill::manifest
