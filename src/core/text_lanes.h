// Loads and stores for text_kernels.cpp, which includes this once for each of Highway's targets.

HWY_BEFORE_NAMESPACE();
namespace waybill::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

template <class D>
HWY_INLINE hn::Vec<D> load(D d, const char* from) {
  return hn::BitCast(d, hn::LoadU(hn::Repartition<uint8_t, D>(), reinterpret_cast<const uint8_t*>(from)));
}

template <class V>
HWY_INLINE void store(V value, char* to) {
  const hn::Repartition<uint8_t, hn::DFromV<V>> d;
  hn::StoreU(hn::BitCast(d, value), d, reinterpret_cast<uint8_t*>(to));
}

/// A bit for each lane.
template <class D>
HWY_INLINE uint64_t bitsOf(D d, hn::Mask<D> mask) {
  std::conditional_t<(hn::MaxLanes(D()) > 16), uint32_t,
                     std::conditional_t<(hn::MaxLanes(D()) > 8), uint16_t, uint8_t>>
      bits = 0;
  hn::StoreMaskBits(d, mask, reinterpret_cast<uint8_t*>(&bits));
  return bits;
}

HWY_INLINE uint64_t firstBits(size_t count) {
  return (uint64_t{1} << count) - 1;
}

// Two stores that leave no gaps, give the end, and may write a whole vector. `storeUnits` writes the lanes
// whose bits are set. `storeCharacters` writes of `count` lanes the first byte, and those that are not zero.

#if HWY_TARGET == HWY_AVX3_DL

template <class V>
HWY_INLINE char* storeUnits(V units, uint64_t kept, char* out) {
  store(hn::CompressBits(units, reinterpret_cast<const uint8_t*>(&kept)), out);
  return out + std::popcount(kept) * 2;
}

template <class V>
HWY_INLINE char* storeCharacters(V words, size_t count, char* out) {
  const hn::DFromV<V> d;
  const hn::Repartition<uint8_t, decltype(d)> bytes;
  const auto used = hn::And(hn::BitCast(bytes, words | hn::Set(d, 1)) != hn::Zero(bytes),
                            hn::FirstN(bytes, count * sizeof(uint32_t)));
  store(hn::Compress(hn::BitCast(bytes, words), used), out);
  return out + hn::CountTrue(bytes, used);
}

#else

// Highway 1.0.3 builds its own tables anew in every call of Compress, which makes it slower than ICU.

/// For each key, the positions of the bytes to keep out of sixteen.
using Shuffles = std::array<std::array<char, 16>, 256>;

constexpr Shuffles makeShuffles(bool (*keeps)(size_t key, size_t position)) {
  Shuffles shuffles{};
  for (size_t key = 0; key < shuffles.size(); ++key) {
    for (size_t position = 0, kept = 0; position < 16; ++position) {
      if (keeps(key, position)) shuffles[key][kept++] = static_cast<char>(position);
    }
  }
  return shuffles;
}

constexpr bool keepsOfUnits(size_t key, size_t position) {
  return (key >> position / 2 & 1) != 0;
}

/// The key has a bit for each lane's second byte, and then one for each third.
constexpr bool keepsOfCharacters(size_t key, size_t position) {
  const size_t byte = position % 4;
  return byte == 0 || (byte < 3 && (key >> ((byte - 1) * 4 + position / 4) & 1) != 0);
}

/// Shuffles the first or second sixteen bytes of `value`.
template <class V>
HWY_INLINE void storeShuffled(V value, size_t block, const std::array<char, 16>& shuffle, char* out) {
  const hn::Full128<uint8_t> d;
  const auto bytes = hn::BitCast(hn::Repartition<uint8_t, hn::DFromV<V>>(), value);
#if HWY_TARGET == HWY_AVX2
  const auto chosen = block == 0 ? hn::LowerHalf(d, bytes) : hn::UpperHalf(d, bytes);
#else
  const auto chosen = bytes;
  static_cast<void>(block);
#endif
  store(hn::TableLookupBytes(chosen, load(d, shuffle.data())), out);
}

template <class V>
HWY_INLINE char* storeUnits(V units, uint64_t kept, char* out) {
  static constexpr Shuffles kShuffles = makeShuffles(keepsOfUnits);
  for (size_t block = 0; block < sizeof units / 16; ++block) {
    const uint64_t key = kept >> block * 8 & 0xFF;
    storeShuffled(units, block, kShuffles[key], out);
    out += std::popcount(key) * 2;
  }
  return out;
}

template <class V>
HWY_INLINE char* storeCharacters(V words, size_t count, char* out) {
  static constexpr Shuffles kShuffles = makeShuffles(keepsOfCharacters);
  const hn::DFromV<V> d;
  const uint64_t seconds = bitsOf(d, hn::TestBit(words, hn::Set(d, 0x8000))) & firstBits(count);
  const uint64_t thirds = bitsOf(d, hn::TestBit(words, hn::Set(d, 0x800000))) & firstBits(count);
  char* const end = out + count + std::popcount(seconds) + std::popcount(thirds);
  for (size_t block = 0; block < sizeof words / 16; ++block) {
    const uint64_t key = (seconds >> block * 4 & 0xF) | (thirds >> block * 4 & 0xF) << 4;
    storeShuffled(words, block, kShuffles[key], out);
    out += 4 + std::popcount(key);
  }
  return end;
}

#endif

}  // namespace waybill::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
