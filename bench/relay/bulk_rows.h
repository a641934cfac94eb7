#pragma once

#include <cstdint>
#include <cstring>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace relay {

/// Counts the rows of one bulk load message (MS-TDS 2.2.6.1) by stepping over each of their cells.
class BulkRows {
 public:
  void add(std::string_view payload) {
    pending_ += payload;
    if (pending_.size() >= kWalkBytes) walk();
  }

  uint64_t finish() {
    walk();
    if (!pending_.empty() && static_cast<uint8_t>(pending_[0]) != kDone)
      throw std::runtime_error("a bulk load is malformed after row " + std::to_string(rows_));
    return rows_;
  }

 private:
  static constexpr size_t kWalkBytes = 128 << 10;
  static constexpr uint8_t kRow = 0xD1;
  static constexpr uint8_t kDone = 0xFD;

  enum class Framing : uint8_t { Fixed, ByteLength, ShortLength, LongLength, Chunks, TextPointer };
  struct Column {
    Framing framing;
    uint8_t width = 0;
  };

  /// May run past the end, where it reads zeros.
  struct Cursor {
    std::string_view bytes;
    size_t at = 0;

    template <typename Number>
    Number read() {
      Number number = 0;
      if (at + sizeof number <= bytes.size()) std::memcpy(&number, bytes.data() + at, sizeof number);
      at += sizeof number;
      return number;
    }
    /// Steps over a length and that many units. All ones stand for NULL.
    template <typename Length>
    size_t skipCounted(size_t unit = 1) {
      const auto length = read<Length>();
      if (sizeof length == 1 || length != static_cast<Length>(-1)) at += length * unit;
      return length;
    }
    bool overran() const { return at > bytes.size(); }
  };

  static Column readType(Cursor& cursor) {
    constexpr size_t kCollation = 5;
    const auto skipping = [&](size_t bytes, Framing framing) {
      cursor.at += bytes;
      return Column{framing};
    };
    // clang-format off
    switch (const auto type = cursor.read<uint8_t>()) {
      case 0x30: case 0x32: return {Framing::Fixed, 1};
      case 0x34: return {Framing::Fixed, 2};
      case 0x38: case 0x3A: case 0x3B: case 0x7A: return {Framing::Fixed, 4};
      case 0x3C: case 0x3D: case 0x3E: case 0x7F: return {Framing::Fixed, 8};
      case 0x28: return {Framing::ByteLength};
      case 0x24: case 0x26: case 0x29: case 0x2A: case 0x2B: case 0x68: case 0x6D: case 0x6E: case 0x6F:
        return skipping(1, Framing::ByteLength);
      case 0x6A: case 0x6C: return skipping(3, Framing::ByteLength);
      case 0x62: return skipping(4, Framing::LongLength);
      case 0xA5: case 0xAD: case 0xA7: case 0xAF: case 0xE7: case 0xEF: {
        const Framing framing = cursor.read<uint16_t>() == 0xFFFF ? Framing::Chunks : Framing::ShortLength;
        return skipping(type == 0xA5 || type == 0xAD ? 0 : kCollation, framing);
      }
      case 0x22: case 0x23: case 0x63:
        cursor.at += type == 0x22 ? 4 : 4 + kCollation;
        cursor.skipCounted<uint16_t>(2);  // The table's name.
        return {Framing::TextPointer};
      default: throw std::runtime_error("a bulk load has the unknown type " + std::to_string(type));
    }
    // clang-format on
  }

  static void skipCell(Cursor& cursor, Column column) {
    switch (column.framing) {
      case Framing::Fixed: cursor.at += column.width; break;
      case Framing::ByteLength: cursor.skipCounted<uint8_t>(); break;
      case Framing::ShortLength: cursor.skipCounted<uint16_t>(); break;
      case Framing::LongLength: cursor.skipCounted<uint32_t>(); break;
      case Framing::Chunks:
        for (bool more = cursor.read<uint64_t>() != UINT64_MAX; more;)
          more = cursor.skipCounted<uint32_t>() > 0;
        break;
      case Framing::TextPointer:
        if (cursor.skipCounted<uint8_t>() == 0) break;
        cursor.read<uint64_t>();  // A timestamp.
        cursor.skipCounted<uint32_t>();
        break;
    }
  }

  /// The first walk has all of COLMETADATA, which is shorter than kWalkBytes for any table measured.
  void walk() {
    Cursor cursor{pending_};
    if (columns_.empty()) {
      cursor.read<uint8_t>();
      columns_.resize(cursor.read<uint16_t>());
      for (Column& column : columns_) {
        cursor.at += 6;  // User type and flags.
        column = readType(cursor);
        cursor.skipCounted<uint8_t>(2);
      }
    }
    size_t walked = cursor.at;
    while (cursor.read<uint8_t>() == kRow) {
      for (const Column column : columns_) skipCell(cursor, column);
      if (cursor.overran()) break;
      walked = cursor.at;
      ++rows_;
    }
    pending_.erase(0, walked);
  }

  std::string pending_;
  std::vector<Column> columns_;
  uint64_t rows_ = 0;
};

}  // namespace relay
