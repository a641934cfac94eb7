#include "core/unicode.h"

#include <fmt/core.h>
#include <unicode/locid.h>
#include <unicode/unistr.h>
#include <unicode/ustring.h>
#include <unicode/utf8.h>

#include <bit>
#include <cstdint>

#include "core/error.h"

namespace waybill {
namespace {

static_assert(std::endian::native == std::endian::little, "the wire formats are read as native integers");

/// ICU reads whole code units, so input at an odd address is copied first.
const UChar* alignedUnits(std::string_view utf16) {
  if (reinterpret_cast<uintptr_t>(utf16.data()) % 2 == 0) return reinterpret_cast<const UChar*>(utf16.data());
  thread_local std::string copy;
  copy = utf16;
  return reinterpret_cast<const UChar*>(copy.data());
}

}  // namespace

std::optional<size_t> utf8ToUtf16(std::string_view utf8, char* out) {
  if (utf8.empty()) return 0;
  const auto size = static_cast<int32_t>(utf8.size());
  int32_t units = 0;
  UErrorCode status = U_ZERO_ERROR;
  u_strFromUTF8(reinterpret_cast<UChar*>(out), size, &units, utf8.data(), size, &status);
  if (U_FAILURE(status) != 0) return std::nullopt;
  return static_cast<size_t>(units) * 2;
}

std::optional<size_t> utf16ToUtf8(std::string_view utf16, char* out) {
  if (utf16.empty()) return 0;
  if (utf16.size() % 2 != 0) return std::nullopt;
  const auto units = static_cast<int32_t>(utf16.size() / 2);
  const auto room = static_cast<int32_t>(std::min<int64_t>(int64_t{units} * 3, INT32_MAX));
  int32_t size = 0;
  UErrorCode status = U_ZERO_ERROR;
  u_strToUTF8(out, room, &size, alignedUnits(utf16), units, &status);
  if (U_FAILURE(status) != 0) return std::nullopt;
  return size;
}

std::string toUtf16(std::string_view utf8) {
  std::string utf16(utf8.size() * 2, '\0');
  const std::optional<size_t> size = utf8ToUtf16(utf8, utf16.data());
  if (!size) throw Error(ErrorKind::Usage, "a name, password or SQL text is not valid UTF-8");
  utf16.resize(*size);
  return utf16;
}

std::string fromUtf16(std::string_view utf16) {
  std::string utf8;
  return icu::UnicodeString(alignedUnits(utf16), static_cast<int32_t>(utf16.size() / 2)).toUTF8String(utf8);
}

std::string lowerCase(std::string_view utf8) {
  std::string lower;
  return icu::UnicodeString::fromUTF8(utf8).toLower(icu::Locale::getRoot()).toUTF8String(lower);
}

bool isUtf8(std::string_view bytes) {
  UErrorCode status = U_ZERO_ERROR;
  u_strFromUTF8(nullptr, 0, nullptr, bytes.data(), static_cast<int32_t>(bytes.size()), &status);
  return status != U_INVALID_CHAR_FOUND;
}

std::string foldCase(std::string_view utf8) {
  std::string folded;
  return icu::UnicodeString::fromUTF8(utf8).foldCase().toUTF8String(folded);
}

std::string quoteForMessage(std::string_view bytes) {
  constexpr int32_t kShownBytes = 60;
  const auto size = static_cast<int32_t>(std::min<size_t>(bytes.size(), kShownBytes + U8_MAX_LENGTH));
  const auto* data = reinterpret_cast<const uint8_t*>(bytes.data());
  std::string shown = "'";
  int32_t next = 0;
  while (next < std::min(size, kShownBytes)) {
    int32_t start = next;
    UChar32 character = 0;
    U8_NEXT(data, next, size, character);
    const bool printable = character >= 0x20 && (character < 0x7F || character > 0x9F);
    for (; start < next; ++start) {
      shown += printable ? std::string(1, bytes[start]) : fmt::format("\\x{:02X}", data[start]);
    }
  }
  return shown + (static_cast<size_t>(next) < bytes.size() ? "'..." : "'");
}

}  // namespace waybill
