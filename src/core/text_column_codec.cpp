#include "core/text_column_codec.h"

#include <fmt/core.h>

#include <map>
#include <mutex>

#include "core/branchless.h"
#include "core/text_kernels.h"
#include "core/unicode.h"

namespace waybill {
namespace {

/// Keeps a value's UTF-16 form within 2 GiB.
constexpr size_t kMaxTextBytes = (size_t{1} << 30) - 1;

/// What the TextCodec of a code page does with each character, for those that have one byte for each.
class ByteTable {
 public:
  /// Null for other code pages. 1255 and 1258 join letters with their accents.
  static const ByteTable* of(int codePage) {
    constexpr std::array kCodePages{437, 850, 874, 1250, 1251, 1252, 1253, 1254, 1256, 1257};
    if (std::ranges::count(kCodePages, codePage) == 0) return nullptr;
    static std::mutex mutex;
    static std::map<int, ByteTable> tables;
    const std::lock_guard lock(mutex);
    return &tables.try_emplace(codePage, codePage).first->second;
  }

  explicit ByteTable(int codePage) {
    TextCodec codec(codePage);
    for (size_t byte = 0; byte < utf8_.size(); ++byte) {
      const std::array<char, 2 * kStringPadding> stored{static_cast<char>(byte)};
      std::array<char, 2 * kStringPadding> text{};
      const std::optional<size_t> size = codec.decode({stored.data(), 1}, text.data());
      if (!size) continue;
      utf8_[byte] = loadLow(text.data(), *size) | *size << 24;
      bytes_[loadUnaligned<uint16_t>(toUtf16({text.data(), *size}).data())] = stored[0];
    }
  }

  /// Turns UTF-16 into the code page in place. False if it lacks a character.
  bool narrow(char* text, size_t rows, std::string_view* views) const {
    size_t units = 0;
    for (size_t row = 0; row < rows; ++row) {
      views[row] = {text + units, views[row].size() / 2};
      units += views[row].size();
    }
    bool lacks = false;
    for (size_t i = 0; i < units; ++i) {
      const auto unit = loadUnaligned<uint16_t>(text + i * 2);
      text[i] = bytes_[unit];
      lacks |= bytes_[unit] == 0 && unit != 0;
    }
    return !lacks;
  }

  std::optional<size_t> decode(std::string_view stored, char* out) const {
    size_t size = 0;
    bool lacks = false;
    for (const char byte : stored) {
      const uint32_t character = utf8_[static_cast<uint8_t>(byte)];
      storeUnaligned(out + size, character);
      size += character >> 24;
      lacks |= character == 0;
    }
    return lacks ? std::nullopt : std::optional(size);
  }

 private:
  std::array<uint32_t, 256> utf8_{};   ///< Up to three bytes, and then their number.
  std::array<char, 0x10000> bytes_{};  ///< By UTF-16 unit.
};

}  // namespace

template <class Convert>
Column TextColumnCodec::eachValue(const Column& column, size_t rows, char* out, Convert convert) {
  auto* const views = views_.reserve<std::string_view>(rows);
  size_t row = 0;
  try {
    for (; row < rows; ++row) {
      views[row] = {out, convert(bytesAt(column, row), out)};
      out += views[row].size();
    }
  } catch (BadValue& bad) {
    bad.row = row;
    throw;
  }
  return {views_.data(), column.nulls};
}

Column TextColumnCodec::encode(const Column& column, size_t rows, bool forbidsNul) {
  if (codePage_ != ColumnType::kUtf16 && isAsciiColumn(column, rows)) return column;
  const size_t total = totalBytes(column, rows);
  char* const out = bytes_.reserve(total * TextCodec::kMaxEncodedPerByte + kKernelSlack);
  auto* const views = views_.reserve<std::string_view>(rows);
  if (total <= kMaxTextBytes && columnToUtf16(column, rows, forbidsNul, out, views)) {
    if (codePage_ == ColumnType::kUtf8) return column;
    if (codePage_ == ColumnType::kUtf16) return {views_.data(), column.nulls};
    if (const ByteTable* table = ByteTable::of(codePage_);
        table != nullptr && table->narrow(out, rows, views))
      return {views_.data(), column.nulls};
  }
  return eachValue(column, rows, out, [&](std::string_view text, char* to) {
    if (text.size() > kMaxTextBytes) {
      throw BadValue{
          fmt::format("takes {} bytes, and a text value may have at most {}; use a varbinary `type`",
                      text.size(), kMaxTextBytes)};
    }
    if (forbidsNul && text.find('\0') != std::string_view::npos)
      throw BadValue{"has a NUL character, which this server cannot store in text; use a varbinary `type`"};
    // The codec writes at even addresses only.
    const size_t odd = (to - out) % 2;
    const size_t size = codec_.encode(text, to + odd);
    if (odd != 0) std::memmove(to, to + 1, size);
    return size;
  });
}

Column TextColumnCodec::decode(const Column& column, size_t rows) {
  const bool isUtf16 = codePage_ == ColumnType::kUtf16;
  if (codePage_ == ColumnType::kUtf8 || (!isUtf16 && isAsciiColumn(column, rows))) return column;
  char* const out = bytes_.reserve(totalBytes(column, rows) * TextCodec::kMaxDecodedPerByte + kKernelSlack);
  if (isUtf16 && columnToUtf8(column, rows, out, views_.reserve<std::string_view>(rows)))
    return {views_.data(), column.nulls};
  return eachValue(
      column, rows, out, [&, table = ByteTable::of(codePage_)](std::string_view stored, char* to) {
        if (const auto size = table != nullptr ? table->decode(stored, to) : codec_.decode(stored, to))
          return *size;
        throw BadValue{isUtf16 ? "is not valid UTF-16"
                               : fmt::format("is not valid in code page {}", codePage_)};
      });
}

}  // namespace waybill
