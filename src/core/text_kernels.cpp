#include "core/text_kernels.h"

#include <bit>

#include "core/branchless.h"
#include "core/simd_targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/text_kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#if HWY_TARGET == HWY_SCALAR || HWY_TARGET == HWY_EMU128

namespace waybill::HWY_NAMESPACE {

// Never called. They only give the kernels' types.
decltype(waybill::isAsciiColumn) isAsciiColumn;
decltype(waybill::columnToUtf16) columnToUtf16;
decltype(waybill::columnToUtf8) columnToUtf8;

}  // namespace waybill::HWY_NAMESPACE

#else

#include "core/text_lanes.h"

HWY_BEFORE_NAMESPACE();
namespace waybill::HWY_NAMESPACE {

template <class D>
HWY_INLINE uint64_t nulOrNotAscii(D d, const char* bytes) {
  const hn::RebindToSigned<D> signedBytes;
  return bitsOf(d, hn::RebindMask(d, load(signedBytes, bytes) < hn::Set(signedBytes, 1)));
}

bool isAsciiColumn(const Column& values, size_t rows) {
  const Column column = values;
  const hn::CappedTag<uint8_t, kStringPadding> d;
  uint64_t found = 0;
  for (size_t row = 0; row < rows && found == 0; ++row) {
    const std::string_view text = bytesAt(column, row);
    size_t at = 0;
    for (; at + hn::Lanes(d) < text.size(); at += hn::Lanes(d)) found |= nulOrNotAscii(d, text.data() + at);
    found |= nulOrNotAscii(d, text.data() + at) & firstBits(text.size() - at);
  }
  return found == 0;
}

/// Each lane takes one byte and the two after it for the start of a character, and the lanes where one does
/// start are kept. The second byte of four gives the low surrogate.
class Utf8Reader {
 public:
  explicit Utf8Reader(bool forbidsNul) : forbiddenNuls_(forbidsNul ? ~uint64_t{0} : 0) {}

  bool failed() const { return faults_ != 0; }

  HWY_INLINE char* convert(std::string_view text, char* out) {
    size_t at = 0;
    do {
      const char* const in = text.data() + at;
      const size_t count = std::min(text.size() - at, kLanes);
      if (((nulOrNotAscii(Bytes(), in) & firstBits(count)) | due_) == 0) {
        store(widened(in), out);
        out += count * 2;
      } else {
        out = convertStep(in, count, out);
      }
      at += kLanes;
    } while (at < text.size());
    faults_ |= due_;
    return out;
  }

 private:
  using Units = hn::CappedTag<uint16_t, kStringPadding>;
  using Bytes = hn::Rebind<uint8_t, Units>;
  static constexpr size_t kLanes = hn::MaxLanes(Units());

  static HWY_INLINE hn::Vec<Units> widened(const char* in) {
    return hn::PromoteTo(Units(), load(Bytes(), in));
  }

  HWY_INLINE char* convertStep(const char* in, size_t count, char* out) {
    const Units d;
    const auto all = [&](uint16_t value) { return hn::Set(d, value); };
    const auto first = widened(in);
    const auto second = widened(in + 1) & all(0x3F);
    // After a last byte, one more would lie beyond the padding.
    const auto third = widened(in + (count > 1 ? 2 : 1)) & all(0x3F);
    const auto ofTwo = hn::ShiftLeft<6>(first & all(0x1F)) | second;
    const auto ofThree = hn::ShiftLeft<6>(ofTwo) | third;
    // Read like three bytes, the start of four gives the code point without its last six bits.
    const auto high = hn::ShiftRight<4>(ofThree) + all(0xD7C0);
    const auto low = (ofThree & all(0x3FF)) | all(0xDC00);

    const auto from = [&](int16_t least) {
      const hn::RebindToSigned<Units> s;
      return hn::RebindMask(d, hn::BitCast(s, first) > hn::Set(s, least - 1));
    };
    auto units = hn::IfThenElse(from(0x80), low, first);
    units = hn::IfThenElse(from(0xC0), ofTwo, units);
    units = hn::IfThenElse(from(0xE0), ofThree, units);
    units = hn::IfThenElse(from(0xF0), high, units);

    const uint64_t inside = firstBits(count);
    const uint64_t leads = bitsOf(d, from(0xC0)) & inside;
    const uint64_t leadsOf3Up = bitsOf(d, from(0xE0)) & inside;
    const uint64_t leadsOf4 = bitsOf(d, from(0xF0)) & inside;
    const uint64_t continuations = bitsOf(d, from(0x80)) & inside & ~leads;
    const uint64_t due = due_ | leads << 1 | leadsOf3Up << 2 | leadsOf4 << 3;
    faults_ |= (due & firstBits(kLanes)) ^ continuations;
    due_ = due >> kLanes;

    // Overlong forms, surrogates, and numbers beyond Unicode.
    const auto block = ofThree & all(0xF800);
    faults_ |= bitsOf(d, (first & all(0xFE)) == all(0xC0)) & inside;
    faults_ |= bitsOf(d, hn::Or(block == all(0), block == all(0xD800))) & leadsOf3Up & ~leadsOf4;
    faults_ |= bitsOf(d, (high & all(0xFC00)) != all(0xD800)) & leadsOf4;
    faults_ |= bitsOf(d, first == all(0)) & inside & forbiddenNuls_;

    const uint64_t kept = inside & (~continuations | leadsOf4 << 1 | lowIsDue_);
    lowIsDue_ = leadsOf4 >> (kLanes - 1);
    return storeUnits(units, kept, out);
  }

  const uint64_t forbiddenNuls_;
  uint64_t faults_ = 0;
  uint64_t due_ = 0;  ///< The continuation bytes with which the next step must start.
  uint64_t lowIsDue_ = 0;
};

HWY_FLATTEN bool columnToUtf16(const Column& values, size_t rows, bool forbidsNul, char* out,
                               std::string_view* views) {
  const Column column = values;
  Utf8Reader reader(forbidsNul);
  for (size_t row = 0; row < rows && !reader.failed(); ++row) {
    char* const end = reader.convert(bytesAt(column, row), out);
    views[row] = {out, end};
    out = end;
  }
  return !reader.failed();
}

/// Each lane makes up to three bytes of one unit. A high surrogate gives three and a low one the fourth.
class Utf16Reader {
 public:
  bool failed() const { return faults_ != 0; }

  HWY_INLINE char* convert(std::string_view text, char* out) {
    const hn::CappedTag<uint16_t, kStringPadding / 2> d;
    const size_t units = text.size() / 2;
    faults_ |= text.size() % 2;
    size_t at = 0;
    do {
      const char* const in = text.data() + at * 2;
      const size_t count = std::min(units - at, hn::Lanes(d));
      const auto loaded = load(d, in);
      if (((bitsOf(d, (loaded & hn::Set(d, 0xFF80)) != hn::Zero(d)) & firstBits(count)) | lowIsDue_) == 0) {
        // Not TruncateTo, which gives wrong bytes for AVX-512 in Highway 1.0.3.
        const auto asSigned = hn::BitCast(hn::RebindToSigned<decltype(d)>(), loaded);
        store(hn::DemoteTo(hn::Rebind<uint8_t, decltype(d)>(), asSigned), out);
        out += count;
      } else {
        for (size_t done = 0; done < count; done += kLanes)
          out = convertStep(in + done * 2, std::min(count - done, kLanes), out);
      }
      at += hn::Lanes(d);
    } while (at < units);
    faults_ |= lowIsDue_;
    return out;
  }

 private:
  using Words = hn::CappedTag<uint32_t, kStringPadding / 2>;
  static constexpr size_t kLanes = hn::MaxLanes(Words());

  HWY_INLINE char* convertStep(const char* in, size_t count, char* out) {
    const Words d;
    const hn::Rebind<uint16_t, Words> narrow;
    const auto all = [&](uint32_t value) { return hn::Set(d, value); };
    const auto unit = hn::PromoteTo(d, load(narrow, in));
    const auto next = hn::PromoteTo(d, load(narrow, in + 2));
    const auto isHigh = (unit & all(0xFC00)) == all(0xD800);
    const auto isLow = (unit & all(0xFC00)) == all(0xDC00);

    const uint64_t due = lowIsDue_ | (bitsOf(d, isHigh) & firstBits(count)) << 1;
    faults_ |= (due & firstBits(kLanes)) ^ (bitsOf(d, isLow) & firstBits(count));
    lowIsDue_ = due >> kLanes;

    const auto code = hn::IfThenElse(
        isHigh, hn::ShiftLeft<4>(unit - all(0xD7C0)) | (hn::ShiftRight<6>(next) & all(0xF)), unit);
    const auto three = hn::ShiftRight<12>(code) | (hn::ShiftLeft<2>(code) & all(0x3F00)) |
                       hn::ShiftLeft<16>(code & all(0x3F)) |
                       hn::IfThenElse(isHigh, all(0x8080F0), all(0x8080E0));
    const auto isAscii = (unit & all(0xFF80)) == all(0);
    const auto isShort = (unit & all(0xF800)) == all(0);
    auto bytes = hn::IfThenElse(isShort, hn::ShiftRight<8>(three) | all(0x40), three);
    bytes = hn::IfThenElse(isLow, hn::ShiftRight<16>(three), bytes);
    bytes = hn::IfThenElse(isAscii, unit, bytes);
    return storeCharacters(bytes, count, out);
  }

  uint64_t faults_ = 0;
  uint64_t lowIsDue_ = 0;
};

HWY_FLATTEN bool columnToUtf8(const Column& values, size_t rows, char* out, std::string_view* views) {
  const Column column = values;
  Utf16Reader reader;
  for (size_t row = 0; row < rows && !reader.failed(); ++row) {
    char* const end = reader.convert(bytesAt(column, row), out);
    views[row] = {out, end};
    out = end;
  }
  return !reader.failed();
}

}  // namespace waybill::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif

#if HWY_ONCE
namespace waybill {

bool isAsciiColumn(const Column& column, size_t rows) {
  const auto kernel = WAYBILL_KERNEL(isAsciiColumn);
  return kernel != nullptr && kernel(column, rows);
}

bool columnToUtf16(const Column& column, size_t rows, bool forbidsNul, char* out, std::string_view* views) {
  const auto kernel = WAYBILL_KERNEL(columnToUtf16);
  return kernel != nullptr && kernel(column, rows, forbidsNul, out, views);
}

bool columnToUtf8(const Column& column, size_t rows, char* out, std::string_view* views) {
  const auto kernel = WAYBILL_KERNEL(columnToUtf8);
  return kernel != nullptr && kernel(column, rows, out, views);
}

}  // namespace waybill
#endif
