#include <utility>

#include "core/conversion_parts.h"
#include "core/text_codec.h"
#include "core/text_form.h"

namespace waybill {
namespace {

Kernel padTo(const ColumnType& to) {
  if (to.kind == Kind::Binary || to.zeroPadded) {
    return mapToStrings<std::string_view>([size = size_t{to.maxBytes}](std::string_view bytes) {
      return std::string(bytes).append(size - std::min(size, bytes.size()), '\0');
    });
  }
  return mapToStrings<std::string_view>(
      [size = size_t{to.maxBytes}, codec = std::make_shared<TextCodec>(to.codePage),
       spaceBytes = to.codePage == ColumnType::kUtf16 ? size_t{2} : size_t{1},
       scratch = std::make_shared<Buffer>()](std::string_view text) {
        const size_t stored =
            codec->encode(text, scratch->reserve(text.size() * TextCodec::kMaxEncodedPerByte));
        return std::string(text).append((size - std::min(size, stored)) / spaceBytes, ' ');
      });
}

Column refuseTrailingZero(const Column& column, size_t rows) {
  for (size_t row = 0; row < rows; ++row) {
    if (!column.isNull(row) && column.at<std::string_view>(row).ends_with('\0'))
      throw BadValue{"ends in a zero byte, which would be taken for filler; set `pad: true` to allow it",
                     row};
  }
  return column;
}

std::optional<Conversion> toUnpadded(const ColumnType& from, const ColumnType& to) {
  if (from.zeroPadded && to.kind == Kind::Text) return Conversion{trimZeroBytes(), true};
  if (from.isString()) return Conversion{keepValues};
  if (to.kind != Kind::Text) return std::nullopt;
  return Conversion{toTextForm(from), true};
}

}  // namespace

Kernel trimZeroBytes() {
  return mapValues<std::string_view, std::string_view>(
      [](std::string_view text) { return text.substr(0, text.find_last_not_of('\0') + 1); });
}

Kernel toTextForm(const ColumnType& from) {
  if (from.kind == Kind::LongDecimal) return keepValues;
  return [from, views = std::make_shared<Buffer>(), text = std::make_shared<Buffer>()](const Column& column,
                                                                                       size_t rows) {
    auto* const out = views->reserve<std::string_view>(rows);
    char* next = text->reserve(rows * kTextFormRoom);
    size_t row = 0;
    try {
      for (; row < rows; ++row) {
        char* const end = column.isNull(row) ? next : writeTextForm(next, from, column, row);
        out[row] = {std::exchange(next, end), end};
      }
    } catch (BadValue& bad) {
      bad.row = row;
      throw;
    }
    return Column{views->data(), column.nulls};
  };
}

std::optional<Conversion> planStringConversion(const ColumnType& from, const ColumnType& to, bool pad) {
  if (from.zeroPadded && to.zeroPadded && from.maxBytes == to.maxBytes) return Conversion{keepValues};
  std::optional<Conversion> conversion = toUnpadded(from, to);
  if (!conversion || !to.fixedLength) return conversion;
  // Zero bytes are taken off again whenever such a value is read as text, so text needs no leave for them.
  const bool addsOnlyFiller = to.zeroPadded && from.kind != Kind::Binary;
  if (!pad && !addsOnlyFiller) return conversion;
  return Conversion{chain(pad ? conversion->apply : chain(conversion->apply, refuseTrailingZero), padTo(to)),
                    true};
}

}  // namespace waybill
