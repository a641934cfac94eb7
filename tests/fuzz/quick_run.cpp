// Runs a target without libFuzzer: its seeds, each of them cut short, and mutations that are the
// same on every run.

#include <array>
#include <cstdio>
#include <random>

#include "target.h"

namespace waybill::fuzz {
namespace {

constexpr int kMutants = 3000;
constexpr size_t kMostCutsOfSeed = 40;

std::string mutated(const std::vector<std::string>& all, std::mt19937& random) {
  constexpr std::array<char, 6> kEdges{'\0', '\x01', '\x7F', '\x80', '\xFE', '\xFF'};
  std::string input = all[random() % all.size()];
  for (size_t changes = 1 + random() % 3; changes > 0 && !input.empty(); --changes) {
    const size_t at = random() % input.size();
    const size_t size = 1 + random() % 8;
    const std::string& other = all[random() % all.size()];
    const std::string piece = other.substr(random() % other.size(), size * 2);
    switch (random() % 6) {
      case 0: input[at] = static_cast<char>(random()); break;
      case 1: input[at] = static_cast<char>(input[at] ^ 1 << (size - 1)); break;
      case 2: input.replace(at, size, size, kEdges[random() % kEdges.size()]); break;
      case 3: input.erase(at, size); break;
      case 4: input.insert(at, piece); break;
      default: input.replace(at, piece.size(), piece);
    }
  }
  return input;
}

/// Prints what went wrong, and the input in hexadecimal.
bool passes(const std::string& input, bool mayRefuse) {
  // Of its exact size, so that a sanitizer sees a read beyond the end.
  const std::vector<char> bytes(input.begin(), input.end());
  try {
    parse({bytes.data(), bytes.size()});
    return true;
  } catch (const std::exception& error) {
    if (mayRefuse && dynamic_cast<const Error*>(&error) != nullptr) return true;
    std::printf("%s: %s\n", mayRefuse ? "fault" : "a seed fails", error.what());
    for (const unsigned char byte : input) std::printf("%02x", byte);
    std::printf("\n");
    return false;
  }
}

int countFailures() {
  const std::vector<std::string> all = seeds();
  int failures = 0;
  for (const std::string& seed : all) {
    failures += passes(seed, false) ? 0 : 1;
    for (size_t size = 0; size < seed.size(); size += 1 + seed.size() / kMostCutsOfSeed)
      failures += passes(seed.substr(0, size), true) ? 0 : 1;
  }
  std::mt19937 random(1);
  for (int i = 0; i < kMutants; ++i) failures += passes(mutated(all, random), true) ? 0 : 1;
  return failures;
}

}  // namespace
}  // namespace waybill::fuzz

int main() {
  return waybill::fuzz::countFailures() == 0 ? 0 : 1;
}
