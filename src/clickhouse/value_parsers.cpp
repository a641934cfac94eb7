#include "clickhouse/value_parsers.h"

#include <arpa/inet.h>
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <map>

#include "core/batch.h"

namespace waybill::clickhouse {
namespace {

ValueParser enumParser(const TypeCall& type) {
  const size_t width = type.name == "Enum8" ? 1 : 2;
  std::map<std::string, int, std::less<>> numbers;
  for (const auto& [name, number] : enumValues(type)) numbers[name] = number;
  return {width, [width, numbers](std::string_view text, char* out) {
            const auto found = numbers.find(text);
            if (found == numbers.end())
              throw BadValue{"is not among the names of the Enum; add it to the column's type"};
            std::memcpy(out, &found->second, width);
          }};
}

ValueParser addressParser(bool version6) {
  return {version6 ? size_t{16} : size_t{4}, [version6](std::string_view text, char* out) {
            const int family = version6 ? AF_INET6 : AF_INET;
            std::array<char, INET6_ADDRSTRLEN> form{};
            text.copy(form.data(), form.size() - 1);
            if (inet_pton(family, form.data(), out) != 1)
              throw BadValue{fmt::format("is not an IPv{} address; correct it, or load it into a String",
                                         version6 ? 6 : 4)};
            if (text != inet_ntop(family, out, form.data(), form.size()))
              throw BadValue{fmt::format(
                  "would become {}; spell it so in `source.query`, or load it into a String", form.data())};
            if (!version6) std::reverse(out, out + 4);
          }};
}

/// A magnitude of 256 bits, the least significant first.
struct WideNumber {
  std::array<uint64_t, 4> limbs{};
  bool overflowed = false;

  void multiplyAndAdd(uint64_t factor, uint64_t carry) {
    for (uint64_t& limb : limbs) {
      const UInt128 product = UInt128{limb} * factor + carry;
      limb = static_cast<uint64_t>(product);
      carry = static_cast<uint64_t>(product >> 64);
    }
    overflowed = overflowed || carry != 0;
  }

  void negate() {
    for (uint64_t& limb : limbs) limb = ~limb;
    WideNumber sum{limbs};
    sum.multiplyAndAdd(1, 1);
    limbs = sum.limbs;
  }

  bool isZero() const { return limbs == decltype(limbs){}; }
  bool hasSignBit() const { return limbs[3] >> 63 != 0; }
};

ValueParser wideNumberParser(const DataType& type) {
  const size_t width = type.bareName == "UInt128" ? 16 : 32;
  return {
      width, [width, isSigned = !type.bareName.starts_with('U'),
              scale = static_cast<size_t>(type.type.scale)](std::string_view digits, char* out) {
        const size_t point = digits.find('.');
        const size_t fraction = point == std::string_view::npos ? 0 : digits.size() - point - 1;
        WideNumber number;
        for (const char digit : digits.substr(0, digits.size() - (fraction - std::min(fraction, scale)))) {
          if (digit >= '0') number.multiplyAndAdd(10, digit - '0');
        }
        for (size_t missing = fraction; missing < scale; ++missing) number.multiplyAndAdd(10, 0);
        const bool negative = digits.starts_with('-') && !number.isZero();
        if (negative) number.negate();
        const bool fits = isSigned ? number.hasSignBit() == negative
                                   : !negative && (width == 32 || (number.limbs[2] | number.limbs[3]) == 0);
        if (number.overflowed || !fits)
          throw BadValue{"is outside the range of that type; give the column a wider one"};
        std::memcpy(out, number.limbs.data(), width);
      }};
}

}  // namespace

ValueParser makeValueParser(const DataType& type) {
  if (type.type.kind == Kind::LongDecimal) return wideNumberParser(type);
  if (type.bareName.starts_with("IPv")) return addressParser(type.bareName == "IPv6");
  return enumParser(TypeCall(type.bareName));
}

}  // namespace waybill::clickhouse
