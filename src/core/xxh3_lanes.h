// XXH3-128 of several inputs of one length, each in a lane. xxHash itself takes one input at a time, which
// leaves vectors unused for anything as short as a row. Included once for each of Highway's targets.

HWY_BEFORE_NAMESPACE();
namespace waybill::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

using Lanes = hn::ScalableTag<uint64_t>;
using Words = hn::Vec<Lanes>;
inline constexpr size_t kLanes = hn::MaxLanes(Lanes());

struct WideWords {
  Words low;
  Words high;
};

HWY_INLINE Words all(uint64_t value) {
  return hn::Set(Lanes(), value);
}

HWY_INLINE Words multiplyLowHalves(Words a, Words b) {
  const hn::Repartition<uint32_t, Lanes> halves;
  return hn::MulEven(hn::BitCast(halves, a), hn::BitCast(halves, b));
}

HWY_INLINE WideWords multiplyWide(Words a, Words b) {
  const Words lowHalf = all(UINT32_MAX);
  const Words aHigh = hn::ShiftRight<32>(a);
  const Words bHigh = hn::ShiftRight<32>(b);
  const Words lowest = multiplyLowHalves(a, b);
  const Words first = multiplyLowHalves(aHigh, b) + hn::ShiftRight<32>(lowest);
  const Words second = multiplyLowHalves(a, bHigh) + (first & lowHalf);
  return {hn::ShiftLeft<32>(second) | (lowest & lowHalf),
          multiplyLowHalves(aHigh, bHigh) + hn::ShiftRight<32>(first) + hn::ShiftRight<32>(second)};
}

class Xxh3Lanes {
 public:
  /// Word `i` of the inputs is at `words + i * stride`. They have more than 16 bytes, and a spare word.
  Xxh3Lanes(const uint64_t* words, size_t stride, size_t size)
      : words_(words), stride_(stride), size_(size) {}

  HWY_INLINE WideWords hash() const {
    if (size_ > XXH3_MIDSIZE_MAX) return hashLong();
    WideWords sum{all(size_ * XXH_PRIME64_1), all(0)};
    if (size_ <= 128) {
      for (size_t i = (size_ + 31) / 32; i-- > 0;) mix(sum, 16 * i, size_ - 16 * (i + 1), 32 * i);
    } else {
      for (size_t at = 0; at < 128; at += 32) mix(sum, at, at + 16, at);
      sum = {avalanche(sum.low), avalanche(sum.high)};
      for (size_t at = 128; at + 32 <= size_; at += 32) mix(sum, at, at + 16, kMidSecret + at - 128);
      mix(sum, size_ - 16, size_ - 32, kLastMidSecret);
    }
    const Words high =
        sum.low * all(XXH_PRIME64_1) + sum.high * all(XXH_PRIME64_4) + all(size_ * XXH_PRIME64_2);
    return {avalanche(sum.low + sum.high), all(0) - avalanche(high)};
  }

 private:
  // Places in the secret.
  static constexpr size_t kMidSecret = 3;
  static constexpr size_t kLastMidSecret = 103;
  static constexpr size_t kScrambleSecret = 128;
  static constexpr size_t kLastStripeSecret = 121;
  static constexpr size_t kLowMergeSecret = 11;
  static constexpr size_t kHighMergeSecret = 117;

  static constexpr size_t kStripeBytes = 64;
  static constexpr size_t kStripesPerBlock = 16;
  using Sums = std::array<Words, 8>;

  static HWY_INLINE Words secret(size_t at) { return all(XXH_readLE64(XXH3_kSecret + at)); }

  static HWY_INLINE Words avalanche(Words value) {
    value = (value ^ hn::ShiftRight<37>(value)) * all(0x165667919E3779F9);
    return value ^ hn::ShiftRight<32>(value);
  }

  static HWY_INLINE Words fold(Words first, Words second, size_t secretAt) {
    const WideWords product = multiplyWide(first ^ secret(secretAt), second ^ secret(secretAt + 8));
    return product.low ^ product.high;
  }

  HWY_INLINE Words word(size_t index) const { return hn::LoadU(Lanes(), words_ + index * stride_); }

  /// The eight bytes from byte `at + 8 * more` on.
  HWY_INLINE Words read(size_t at, size_t more) const {
    const size_t index = at / 8 + more;
    const uint64_t bits = at % 8 * 8;
    return bits == 0 ? word(index) : word(index) >> all(bits) | word(index + 1) << all(64 - bits);
  }

  HWY_INLINE void mix(WideWords& sum, size_t first, size_t second, size_t secretAt) const {
    const Words a = read(first, 0);
    const Words b = read(first, 1);
    const Words c = read(second, 0);
    const Words d = read(second, 1);
    sum = {(sum.low + fold(a, b, secretAt)) ^ (c + d), (sum.high + fold(c, d, secretAt + 16)) ^ (a + b)};
  }

  HWY_INLINE void addStripe(Sums& sums, size_t at, size_t secretAt) const {
#pragma GCC unroll 8
    for (size_t i = 0; i < 8; ++i) {
      const Words data = read(at, i);
      const Words keyed = data ^ secret(secretAt + 8 * i);
      sums[i ^ 1] += data;
      sums[i] += multiplyLowHalves(keyed, hn::ShiftRight<32>(keyed));
    }
  }

  static HWY_INLINE Words merge(const Sums& sums, size_t secretAt, uint64_t start) {
    Words result = all(start);
#pragma GCC unroll 4
    for (size_t i = 0; i < 8; i += 2) result += fold(sums[i], sums[i + 1], secretAt + 8 * i);
    return avalanche(result);
  }

  HWY_INLINE WideWords hashLong() const {
    Sums sums{all(XXH_PRIME32_3), all(XXH_PRIME64_1), all(XXH_PRIME64_2), all(XXH_PRIME64_3),
              all(XXH_PRIME64_4), all(XXH_PRIME32_2), all(XXH_PRIME64_5), all(XXH_PRIME32_1)};
    for (size_t stripe = 0; stripe < (size_ - 1) / kStripeBytes; ++stripe) {
      addStripe(sums, stripe * kStripeBytes, stripe % kStripesPerBlock * 8);
      if ((stripe + 1) % kStripesPerBlock != 0) continue;
#pragma GCC unroll 8
      for (size_t i = 0; i < 8; ++i)
        sums[i] =
            (sums[i] ^ hn::ShiftRight<47>(sums[i]) ^ secret(kScrambleSecret + 8 * i)) * all(XXH_PRIME32_1);
    }
    addStripe(sums, size_ - kStripeBytes, kLastStripeSecret);
    return {merge(sums, kLowMergeSecret, size_ * XXH_PRIME64_1),
            merge(sums, kHighMergeSecret, ~(size_ * XXH_PRIME64_2))};
  }

  const uint64_t* words_;
  size_t stride_;
  size_t size_;
};

}  // namespace waybill::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
