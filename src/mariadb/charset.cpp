#include "mariadb/charset.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "core/error.h"
#include "core/numbers.h"

namespace waybill::mariadb {
namespace {

constexpr char32_t kPlaneSize = 0x10000;
constexpr char32_t kLastCharacter = 0x10FFFF;
constexpr char32_t kHighSurrogates = 0xD800;
constexpr char32_t kLowSurrogates = 0xDC00;
constexpr char32_t kSurrogatesEnd = 0xE000;
constexpr int32_t kUnknown = INT32_MIN;
constexpr size_t kNodeSize = 256;

bool isSurrogate(char32_t character) {
  return character >= kHighSurrogates && character < kSurrogatesEnd;
}

bool isInRepertoire(char32_t character) {
  return character != '\n' && !isSurrogate(character);
}

char* writeUtf8(char* out, char32_t character) {
  if (character < 0x80) {
    *out++ = static_cast<char>(character);
    return out;
  }
  const int following = character < 0x800 ? 1 : character < kPlaneSize ? 2 : 3;
  *out++ = static_cast<char>(0xFF80 >> following | character >> 6 * following);
  for (int i = following - 1; i >= 0; --i) *out++ = static_cast<char>(0x80 | (character >> 6 * i & 0x3F));
  return out;
}

/// Takes the first character off valid UTF-8.
char32_t takeCharacter(std::string_view& utf8) {
  const auto first = static_cast<uint8_t>(utf8[0]);
  const size_t size = std::min<size_t>(first < 0x80   ? 1
                                       : first < 0xE0 ? 2
                                       : first < 0xF0 ? 3
                                                      : 4,
                                       utf8.size());
  char32_t character = size == 1 ? first : first & 0x7F >> size;
  for (size_t i = 1; i < size; ++i) character = character << 6 | (utf8[i] & 0x3F);
  utf8.remove_prefix(size);
  return character;
}

std::optional<std::string_view> takeLine(std::string_view& text) {
  const size_t end = text.find('\n');
  if (end == std::string_view::npos) return std::nullopt;
  const std::string_view line = text.substr(0, end);
  text.remove_prefix(end + 1);
  return line;
}

}  // namespace

bool isAscii(std::string_view text) {
  uint64_t seen = 0;
  size_t at = 0;
  for (; at + 8 <= text.size(); at += 8) seen |= loadUnaligned<uint64_t>(text.data() + at);
  for (; at < text.size(); ++at) seen |= static_cast<uint8_t>(text[at]);
  return (seen & 0x8080808080808080) == 0;
}

bool Charset::isUnicode(std::string_view name) {
  return name.starts_with("utf") || name == "ucs2";
}

std::string Charset::repertoire() {
  std::string text(kPlaneSize * 4, '\0');
  char* out = text.data();
  for (char32_t character = 0; character < kPlaneSize; ++character) {
    if (!isInRepertoire(character)) continue;
    out = writeUtf8(out, character);
    *out++ = '\n';
  }
  text.resize(out - text.data());
  return text;
}

Charset::Charset(std::string name, std::string_view stored, std::string_view restored)
    : name_(std::move(name)) {
  if (isUnicode(name_)) {
    form_ = name_ == "ucs2"      ? Form::Ucs2
            : name_ == "utf16"   ? Form::Utf16
            : name_ == "utf16le" ? Form::Utf16Le
            : name_ == "utf32"   ? Form::Utf32
                                 : Form::Utf8;
    return;
  }
  tree_.assign(kNodeSize, kUnknown);
  sizes_.assign(kPlaneSize, 0);
  learn("\n", '\n');
  for (char32_t character = 0; character < kPlaneSize; ++character) {
    if (!isInRepertoire(character)) continue;
    const std::optional<std::string_view> bytes = takeLine(stored);
    std::optional<std::string_view> back = takeLine(restored);
    if (!bytes || !back)
      throw Error(ErrorKind::Failed,
                  fmt::format("the server did not tell all of its character set {}", name_));
    if (!bytes->empty() && !back->empty() && takeCharacter(*back) == character && back->empty())
      learn(*bytes, character);
  }
  keepsAscii_ = true;
  for (int32_t byte = 0; byte < 0x80; ++byte) keepsAscii_ = keepsAscii_ && tree_[byte] == byte;
}

void Charset::learn(std::string_view bytes, char32_t character) {
  size_t node = 0;
  for (const char byte : bytes.substr(0, bytes.size() - 1)) {
    const size_t entry = node + static_cast<uint8_t>(byte);
    if (tree_[entry] >= 0) return;
    if (tree_[entry] == kUnknown) {
      tree_[entry] = -static_cast<int32_t>(tree_.size());
      tree_.resize(tree_.size() + kNodeSize, kUnknown);
    }
    node = -tree_[entry];
  }
  tree_[node + static_cast<uint8_t>(bytes.back())] = static_cast<int32_t>(character);
  sizes_[character] = static_cast<uint8_t>(bytes.size());
}

std::optional<size_t> Charset::decode(std::string_view stored, char* out) const {
  if (form_ == Form::Table) return decodeByTable(stored, out);
  if (form_ != Form::Utf8) return decodeWide(stored, out);
  return stored.copy(out, stored.size());
}

std::optional<size_t> Charset::decodeByTable(std::string_view stored, char* const out) const {
  const char* at = stored.data();
  const char* const end = at + stored.size();
  char* to = out;
  while (at < end) {
    if (keepsAscii_) {
      const auto word = loadUnaligned<uint64_t>(at);
      const uint64_t high = word & 0x8080808080808080;
      const ptrdiff_t ascii = std::min<ptrdiff_t>(high == 0 ? 8 : __builtin_ctzll(high) / 8, end - at);
      storeUnaligned(to, word);
      at += ascii;
      to += ascii;
      if (ascii == 8 || at == end) continue;
    }
    int32_t entry = tree_[static_cast<uint8_t>(*at++)];
    while (entry < 0) {
      if (entry == kUnknown || at == end) return std::nullopt;
      entry = tree_[-entry + static_cast<uint8_t>(*at++)];
    }
    to = writeUtf8(to, entry);
  }
  return to - out;
}

std::optional<size_t> Charset::decodeWide(std::string_view stored, char* const out) const {
  const size_t width = form_ == Form::Utf32 ? 4 : 2;
  if (stored.size() % width != 0) return std::nullopt;
  const auto unitAt = [&](size_t at) -> char32_t {
    if (form_ == Form::Utf32) return __builtin_bswap32(loadUnaligned<uint32_t>(stored.data() + at));
    const auto unit = loadUnaligned<uint16_t>(stored.data() + at);
    return form_ == Form::Utf16Le ? unit : __builtin_bswap16(unit);
  };
  const bool hasPairs = form_ == Form::Utf16 || form_ == Form::Utf16Le;
  char* to = out;
  for (size_t at = 0; at < stored.size(); at += width) {
    char32_t character = unitAt(at);
    if (isSurrogate(character)) {
      at += width;
      if (!hasPairs || character >= kLowSurrogates || at == stored.size()) return std::nullopt;
      const char32_t low = unitAt(at);
      if (low < kLowSurrogates || low >= kSurrogatesEnd) return std::nullopt;
      character = kPlaneSize + ((character - kHighSurrogates) << 10 | (low - kLowSurrogates));
    }
    if (character > kLastCharacter) return std::nullopt;
    to = writeUtf8(to, character);
  }
  return to - out;
}

std::optional<size_t> Charset::storedSize(std::string_view utf8) const {
  const bool basicPlaneOnly =
      form_ == Form::Table || form_ == Form::Ucs2 || name_ == "utf8mb3" || name_ == "utf8";
  if (form_ == Form::Utf8 && !basicPlaneOnly) return utf8.size();
  size_t total = 0;
  while (!utf8.empty()) {
    const size_t before = utf8.size();
    const char32_t character = takeCharacter(utf8);
    if (character >= kPlaneSize && basicPlaneOnly) return std::nullopt;
    const size_t size = form_ == Form::Table                              ? sizes_[character]
                        : form_ == Form::Utf8                             ? before - utf8.size()
                        : form_ == Form::Utf32 || character >= kPlaneSize ? 4
                                                                          : 2;
    if (size == 0) return std::nullopt;
    total += size;
  }
  return total;
}

}  // namespace waybill::mariadb
