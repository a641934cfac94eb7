#pragma once

// Sets Highway up to compile a file once for each `Simd`. Comes before any of Highway's own headers.

#define HWY_WANT_AVX3_DL
#define HWY_DISABLED_TARGETS \
  (HWY_SSSE3 | HWY_SSE4 | HWY_AVX3 | HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128)
// Its assertions would need its library.
#define HWY_IS_DEBUG_BUILD 0

#include <array>

#include "core/simd.h"

/// The version of a kernel for `simdInUse`, or null for Plain.
#define WAYBILL_KERNEL(name)                                 \
  std::array<decltype(&HWY_STATIC_DISPATCH(name)), 4>{       \
      nullptr, HWY_CHOOSE_NEON(name), HWY_CHOOSE_AVX2(name), \
      HWY_CHOOSE_AVX3_DL(name)}[static_cast<size_t>(simdInUse())]
