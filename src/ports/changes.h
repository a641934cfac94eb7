#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "core/batch.h"

namespace waybill {

/// Where one table stands in its source's log: always between two transactions. Checkpoints store it.
struct Position {
  std::string token;  ///< As the source writes it: an LSN, a version or GTIDs.
  /// Whatever else the source needs to go on from there, or to tell that it cannot. Opaque to others.
  /// Empty for an offset that another tool stored.
  std::string context;

  bool operator==(const Position&) const = default;
};

enum class Operation : uint8_t {
  Delete,
  Insert,
  BeforeUpdate,  ///< The next row, in the same Changes, is its AfterUpdate.
  AfterUpdate,   ///< Comes alone from a source without before images.
};

/// Rows of one table, in the order in which they were changed.
///
/// Insert and AfterUpdate rows are whole. The others have their key, and any other value of theirs may be
/// NULL, whatever its type says, unless the table has no key.
struct Changes {
  Batch rows;
  std::span<const Operation> operations;
  /// Each change's place in the source's log, which `ChangeSource::spell` puts into words.
  std::span<const UInt128> versions;
};

/// A column whose name starts so is waybill's own: readers of a mirror and of a log do not see it.
inline constexpr std::string_view kHiddenPrefix = "_waybill_";

}  // namespace waybill
