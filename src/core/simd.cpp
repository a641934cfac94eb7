#include "core/simd.h"

namespace waybill {

// Highway can tell this too, but loading its library would add milliseconds to every command.
std::vector<Simd> supportedSimd() {
  std::vector<Simd> sets{Simd::Plain};
#if defined(__x86_64__)
  if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("bmi2") || !__builtin_cpu_supports("fma"))
    return sets;
  sets.push_back(Simd::Avx2);
  // Every processor with these two has the other parts of AVX-512 that the kernels use.
  if (__builtin_cpu_supports("avx512vbmi2") && __builtin_cpu_supports("avx512bitalg"))
    sets.push_back(Simd::Avx512);
#elif defined(__aarch64__)
  sets.push_back(Simd::Neon);
#endif
  return sets;
}

Simd& simdInUse() {
  static Simd inUse = supportedSimd().back();
  return inUse;
}

}  // namespace waybill
