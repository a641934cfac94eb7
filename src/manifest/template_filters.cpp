#include "manifest/template_filters.h"

#include <fmt/core.h>
#include <unicode/locid.h>
#include <unicode/unistr.h>

#include <array>

#include "core/error.h"
#include "manifest/text.h"

namespace waybill::manifest {
namespace {

/// From а to я.
constexpr std::array<std::string_view, 32> kLatinOfRussian = {
    "a", "b", "v", "g", "d", "e", "zh", "z",  "i",  "i",   "k", "l", "m", "n", "o",  "p",
    "r", "s", "t", "u", "f", "h", "ts", "ch", "sh", "sch", "",  "y", "",  "e", "yu", "ya"};

std::string changeCase(const std::string& text, bool upper) {
  icu::UnicodeString wide = icu::UnicodeString::fromUTF8(text);
  std::string changed;
  return (upper ? wide.toUpper(icu::Locale::getRoot()) : wide.toLower(icu::Locale::getRoot()))
      .toUTF8String(changed);
}

/// Russian letters become small Latin ones, and whatever else is not ASCII becomes `?`.
std::string toAscii(const std::string& text) {
  const icu::UnicodeString wide = icu::UnicodeString::fromUTF8(text);
  std::string ascii;
  for (int32_t i = 0; i < wide.length(); ++i) {
    const char16_t unit = wide[i] == u'ё' || wide[i] == u'Ё' ? u'е' : wide[i];
    if (unit >= u'А' && unit <= u'я') {
      ascii += kLatinOfRussian.at((unit - u'А') % kLatinOfRussian.size());
    } else {
      ascii += unit < 0x80 ? static_cast<char>(unit) : '?';
    }
  }
  return ascii;
}

/// Small letters, digits, and at most `mostUnderscores` in a row between them.
std::string toIdentifier(const std::string& text, size_t mostUnderscores) {
  const auto isSmall = [](char c) { return (c >= 'a' && c <= 'z') || (c >= '0' && c <= '9'); };
  const auto isOther = [](char c) { return !isWord(std::string_view(&c, 1), "_- "); };
  std::string name;
  size_t underscores = 0;
  char previous = '_';
  for (const char c : toAscii(text)) {
    const bool isCapital = c >= 'A' && c <= 'Z';
    if (isSmall(c) || isCapital) {
      if (isCapital && isSmall(previous)) ++underscores;
      if (!name.empty()) name.append(std::min(underscores, mostUnderscores), '_');
      name += toLower(std::string_view(&c, 1));
      underscores = 0;
    } else if (!isOther(c) || !isOther(previous)) {
      ++underscores;
    }
    previous = c;
  }
  return name;
}

std::string replaceAll(std::string_view text, const std::string& from, const std::string& to,
                       size_t mostBytes) {
  std::string replaced;
  for (size_t at = text.find(from); at != std::string_view::npos && replaced.size() <= mostBytes;
       at = text.find(from)) {
    replaced.append(text.substr(0, at)).append(to);
    text.remove_prefix(at + from.size());
  }
  return replaced.append(text);
}

}  // namespace

std::string applyFilter(std::string_view filter, const std::string& text,
                        const std::vector<std::string>& arguments, size_t mostBytes) {
  if (arguments.empty()) {
    if (filter == "lower" || filter == "upper") return changeCase(text, filter == "upper");
    if (filter == "trim") return std::string(trim(text));
    if (filter == "dpone_snake") return toIdentifier(text, 1);
    if (filter == "dpone_ident") return toIdentifier(text, 2);
  }
  if (filter == "replace" && arguments.size() == 2 && !arguments[0].empty())
    return replaceAll(text, arguments[0], arguments[1], mostBytes);
  throw Error(ErrorKind::Usage,
              fmt::format("the filter {} is not supported in this form; use lower, upper, trim, "
                          "replace(a, b), default(a), dpone_snake or dpone_ident",
                          show(filter)));
}

}  // namespace waybill::manifest
