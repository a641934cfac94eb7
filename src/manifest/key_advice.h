#pragma once

#include <string>
#include <string_view>

#include "manifest/schema.h"

namespace waybill::manifest {

struct KeyAdvice {
  std::string text;
  std::string_view meant;  ///< The key of the same section that was probably meant, if any.
  bool recognized = true;  ///< False if it resembles no key anywhere.
};

/// What to tell somebody who wrote the unknown key `typed` in `section`, which is at `path`.
/// `whole` is the schema in which the key may have another place.
KeyAdvice adviseOnKey(std::string_view typed, const Key& section, std::string_view path, const Key& whole);

/// `sink.strategy` from `sink` and `strategy`.
std::string joinPath(std::string_view path, std::string_view key);

}  // namespace waybill::manifest
