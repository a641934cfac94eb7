#include <fmt/format.h>

#include <cstdint>
#include <filesystem>
#include <fstream>

#include "target.h"

#if FMT_VERSION < 100000
// A libfmt that GCC built has this under another symbol than Clang asks for.
template void fmt::detail::vformat_to<char>(buffer<char>&, string_view, format_args, locale_ref);
#endif

// NOLINTBEGIN(readability-identifier-naming): libFuzzer names these.

/// Puts the seeds into the corpus, which is the last argument unless that is one input to run again.
extern "C" int LLVMFuzzerInitialize(const int* count, char*** arguments) {
  const std::filesystem::path corpus = (*arguments)[*count - 1];
  if (!std::filesystem::is_directory(corpus)) return 0;
  int number = 0;
  for (const std::string& seed : waybill::fuzz::seeds())
    std::ofstream(corpus / ("seed-" + std::to_string(++number)), std::ios::binary) << seed;
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  waybill::fuzz::accepts([&] { waybill::fuzz::parse({reinterpret_cast<const char*>(data), size}); });
  return 0;
}

// NOLINTEND(readability-identifier-naming)
