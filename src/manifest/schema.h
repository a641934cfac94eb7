#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "manifest/text.h"

namespace waybill::manifest {

/// A key that a manifest may hold, and the form of its value.
struct Key {
  enum class Kind {
    Text,
    TextList,   ///< One text counts as a list of one.
    CommaList,  ///< As TextList, but one text is split at its commas.
    Flag,
    Choice,    ///< One of `choices`, in any letter case.
    Count,     ///< From `least` to `most`.
    Size,      ///< From `least` to `most` bytes.
    Duration,  ///< From `least` to `most` milliseconds.
    Number,
    Section,            ///< A map of `keys`.
    SectionOrText,      ///< A map of `keys`, or text for short.
    SectionList,        ///< A list of maps of `keys`.
    NameOrSectionList,  ///< A list of texts, and of maps of `keys`.
    Map,                ///< Any map: it is checked once it has been put to use.
    ManifestPart,       ///< As Map: some keys of a manifest, whose values may be templates.
    SectionMap,         ///< Names of the user's choosing, each with a map of `keys`.
    Ignored,            ///< Anything: it describes the job and changes nothing.
    Refused,  ///< A feature that waybill lacks. Accepted only if empty, or turned off by one of `choices`.
  };

  std::string_view name;
  Kind kind = Kind::Text;
  std::vector<Key> keys;
  Words choices;
  Words refusedChoices;  ///< What dpone allows besides `choices`.
  uint64_t least = 0;
  uint64_t most = INT64_MAX;
  std::string_view advice;  ///< What to write instead of a refused key.
  bool required = false;    ///< Whatever else is given. The section's reader reports its absence.
};

/// Keys that start with this are ignored, so that anchors have somewhere to live.
inline constexpr std::string_view kExtensionPrefix = "x-";

// Each is a Section. No key is declared anywhere else.

/// The manifest of one table.
const Key& manifestSchema();
/// The frame of a batch manifest, from which the manifests of its tables are made.
const Key& batchSchema();

}  // namespace waybill::manifest
