#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace waybill::mariadb {

bool isAscii(std::string_view text);

/// Converts one of the server's character sets to UTF-8. It knows only the characters that convert back to
/// the same bytes. Thread-safe.
class Charset {
 public:
  static constexpr size_t kMaxDecodedPerByte = 3;

  /// Whether it is an encoding of Unicode, which needs no table.
  static bool isUnicode(std::string_view name);
  /// Every character that a table can hold, in UTF-8, with a line feed after each.
  static std::string repertoire();

  /// `stored` is `repertoire()` converted to the character set, and `restored` is that converted back.
  /// Both are empty for an encoding of Unicode.
  explicit Charset(std::string name, std::string_view stored = {}, std::string_view restored = {});

  const std::string& name() const { return name_; }
  bool isUtf8() const { return form_ == Form::Utf8; }

  /// Returns the bytes written, or nothing if `stored` holds anything but known characters. The input is
  /// followed by `kStringPadding` readable bytes, and the output has that much room to spare.
  std::optional<size_t> decode(std::string_view stored, char* out) const;
  /// How many bytes valid UTF-8 takes in this character set. Nothing if it lacks one of the characters.
  std::optional<size_t> storedSize(std::string_view utf8) const;

 private:
  enum class Form { Utf8, Ucs2, Utf16, Utf16Le, Utf32, Table };

  std::optional<size_t> decodeByTable(std::string_view stored, char* out) const;
  std::optional<size_t> decodeWide(std::string_view stored, char* out) const;
  void learn(std::string_view bytes, char32_t character);

  std::string name_;
  Form form_ = Form::Table;
  bool keepsAscii_ = false;
  /// A tree of nodes of 256 entries, one level per byte: a character, the start of a node, or unknown.
  std::vector<int32_t> tree_;
  std::vector<uint8_t> sizes_;  ///< By character. 0 if there is no such.
};

}  // namespace waybill::mariadb
