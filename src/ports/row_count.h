#pragma once

#include <cstdint>
#include <optional>

namespace waybill {

/// A ChangeSource of one table whose changes can miss the row that they are meant for, which then stays in a
/// mirror. Only a count shows that.
class CountingSource {
 public:
  virtual ~CountingSource() = default;
  /// The table's rows at the end of the last batch, if that counted them.
  virtual std::optional<uint64_t> countedRows() const = 0;
};

/// The ChangeSink of a mirror.
class CountingSink {
 public:
  virtual ~CountingSink() = default;
  /// Those that readers see.
  virtual uint64_t countRows() = 0;
};

}  // namespace waybill
