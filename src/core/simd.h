#pragma once

#include <vector>

namespace waybill {

/// The instruction sets that kernels are built for. Every one gives the results of Plain, which leaves the
/// work to ICU and xxHash.
enum class Simd { Plain, Neon, Avx2, Avx512 };

/// Those that this processor has, the fastest last.
std::vector<Simd> supportedSimd();

/// The fastest, unless a test has set another.
Simd& simdInUse();

}  // namespace waybill
